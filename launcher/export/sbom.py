"""The image's Python and Debian packages, as CycloneDX 1.6."""

import inspect
import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from launcher import assets
from launcher.boundary.inputs import NO_INPUTS
from launcher.boundary.probe import run_probe
from launcher.config.settings import Settings
from launcher.events import EventHandler
from launcher.image.source import REPOSITORIES
from launcher.inside import package_probe

Component = dict[str, Any]


def sbom(settings: Settings, watch: EventHandler) -> str:
    """Return the image's bill of materials.

    The packages are read in the image itself. That takes Docker: the other backends hide Debian's list.
    """
    if assets.IN_IMAGE and settings.backend == "process":
        found = package_probe.probe()
    else:
        found = run_probe(
            inspect.getsource(package_probe), replace(settings, backend="docker"), NO_INPUTS, watch
        )
    name, release = found["system"]["ID"], found["system"].get("VERSION_ID", "")
    packages = [*map(_wheel, found["wheels"]), *(_deb(deb, name, release) for deb in found["debs"])]
    image = {"type": "container", "name": settings.image or REPOSITORIES[settings.target]}
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "component": image | ({"version": found["digest"]} if found["digest"] else {}),
        },
        "components": [
            {"type": "operating-system", "bom-ref": "system", "name": name, "version": release},
            *(package for _, package in sorted({package["purl"]: package for package in packages}.items())),
        ],
    }
    return json.dumps(document, indent=2)


def _wheel(wheel: dict[str, str]) -> Component:
    component = _component("pypi", wheel["name"], wheel["version"])
    if wheel["expression"]:
        component["licenses"] = [{"expression": wheel["expression"]}]
    elif wheel["licence"]:
        component["licenses"] = [{"license": {"name": wheel["licence"]}}]
    return component


def _deb(deb: dict[str, str], system: str, release: str) -> Component:
    """Debian's advisories name the source package, which scanners take from `upstream`."""
    qualifiers = {"arch": deb["architecture"], "distro": f"{system}-{release}"}
    if deb["source"]:
        qualifiers["upstream"] = deb["source"].replace(" (", "@").removesuffix(")")
    return _component(f"deb/{system}", deb["package"], deb["version"], f"?{urlencode(qualifiers)}")


def _component(kind: str, name: str, version: str, qualifiers: str = "") -> Component:
    purl = f"pkg:{kind}/{quote(name)}@{quote(version, safe=':')}{qualifiers}"
    return {"type": "library", "bom-ref": purl, "name": name, "version": version, "purl": purl}
