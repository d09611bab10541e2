import json
import re

import pytest
import yaml

from launcher import assets
from tests.running import cli, docker_run


def test_the_sbom_lists_the_images_packages_from_outside_and_inside(image, tmp_path):
    # Whatever the backend, Docker reads the list, so E2B's missing key does not matter.
    outside = json.loads(cli(tmp_path, "export", "sbom", "--backend=e2b", f"--image={image}").stdout)
    assert (outside["bomFormat"], outside["specVersion"]) == ("CycloneDX", "1.6")
    assert json.loads(docker_run(image, "export", "sbom").stdout)["components"] == outside["components"]

    def listed(kind):
        return {c["name"]: c["version"] for c in outside["components"] if c.get("purl", "").startswith(kind)}

    debs = docker_run(image, "-Wf", "${Package} ${Version}\n", flags=["--entrypoint=dpkg-query"]).stdout
    assert listed("pkg:deb/debian/") == dict(map(str.split, debs.splitlines()))
    lock = dict(re.findall(r"(?m)^(\S+)==(\S+)", (assets.ROOT / "image/locks/sandbox.txt").read_text()))
    wheels = listed("pkg:pypi/")
    assert wheels.pop("quill-sandbox") and wheels == lock
    purls = " ".join(component.get("purl", "") for component in outside["components"])
    assert re.search(r"pkg:deb/debian/libstdc%2B%2B6@\S+distro=debian-13&upstream=gcc", purls)


@pytest.mark.parametrize("web", [(), ("--web",)])
def test_the_kit_follows_the_options(tmp_path, web):
    kit = cli(tmp_path, "export", *web, "kit", "--memory=1g").stdout
    assert yaml.safe_load(kit)["kind"] == "workload" and "1024m" in kit
    assert ("wikipedia" in kit) == bool(web)


@pytest.mark.parametrize(("words", "advice"), [("space", "Name a folder"), ("sbom bom.json", "> FILE")])
def test_a_missing_or_needless_folder_is_a_usage_error(tmp_path, words, advice):
    done = cli(tmp_path, "export", *words.split())
    assert done.returncode == 2 and advice in done.stderr
