from pathlib import Path

from launcher.assets import IMAGE_PYTHON
from tests.running import docker_run


def test_the_calls_that_models_write_most_work_with_the_locked_packages(image):
    script = Path(__file__).with_name("common_calls.py").read_text()
    done = docker_run(image, "-c", script, flags=[f"--entrypoint={IMAGE_PYTHON}"])
    assert done.stdout == "40 calls\n", done.stderr
