import subprocess
import sys
import zipfile

import pytest

from launcher import assets
from launcher.image.source import source_digest, write_source

PRINT_DIGEST = (
    "import sys; from launcher.image import source; print(source.source_digest(), source.__file__); "
    "assert 'docker' not in sys.modules"
)


@pytest.fixture
def checkout(tmp_path):
    write_source(tmp_path / "checkout")
    return tmp_path / "checkout"


def digest_in(folder):
    digest, module = subprocess.check_output(
        [sys.executable, "-c", PRINT_DIGEST], cwd=folder, text=True
    ).split()
    assert module.startswith(str(folder))
    return digest


def test_digest_ignores_the_place_the_docs_and_a_persons_own_files(checkout):
    (checkout / "README.md").write_text("Other words")
    (checkout / "launcher" / ".env").write_text("HF_TOKEN=hf_secret")
    (checkout / "data" / "payroll.csv").write_text("private")
    assert digest_in(checkout) == source_digest()


@pytest.mark.parametrize("name", ["quill/new.py", "network-allowlist.yaml", "image/locks/sandbox.txt"])
def test_digest_follows_what_goes_into_the_image(checkout, name):
    with (checkout / name).open("a") as file:
        file.write("\n")
    assert digest_in(checkout) != source_digest()


def test_each_target_has_its_own_digest():
    assert len({source_digest(target) for target in ("sandbox", "browser", "space")}) == 3


def test_wheel_carries_everything_that_builds_the_image(tmp_path):
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, assets.ROOT]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site-packages")
    assert digest_in(tmp_path / "site-packages") == source_digest()
