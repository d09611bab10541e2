import os
import tempfile
from pathlib import Path

import docker
import pytest

from tests.engine import build, why_unreachable

NO_ENGINE = "no Docker engine"
SECRETS = ("QUILL_", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "E2B_", "OTEL_", "LANGFUSE_", "PHOENIX_")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests that are too slow for CI")


def pytest_configure(config):
    """Hide the developer's keys and settings before any module reads them on import."""
    for name in [name for name in os.environ if name.startswith(SECRETS) and name != "QUILL_BASE_IMAGE"]:
        del os.environ[name]
    no_login = tempfile.TemporaryDirectory(prefix="quill-tests-")
    config.add_cleanup(no_login.cleanup)
    os.environ["HF_TOKEN_PATH"] = str(Path(no_login.name, "token"))
    # The developer's own model servers are not looked for.
    os.environ["QUILL_LOCAL_PORTS"] = "none"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "engine" in item.fixturenames:
            item.add_marker("engine")
    if not config.getoption("full") and "full" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("engine") and (reason := why_unreachable()):
        if os.environ.get("CI") == "true":
            pytest.fail(f"{NO_ENGINE}, and CI must run every test: {reason}", pytrace=False)
        pytest.skip(f"{NO_ENGINE}: {reason}")


def pytest_terminal_summary(terminalreporter):
    skipped = [test for test in terminalreporter.stats.get("skipped", []) if NO_ENGINE in str(test.longrepr)]
    if skipped:
        terminalreporter.write_sep("!", f"{len(skipped)} container tests DID NOT RUN: {NO_ENGINE}", red=True)


@pytest.fixture(autouse=True)
def away_from_the_developers_dotenv(tmp_path_factory, monkeypatch):
    if Path(".env").exists():
        monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture(scope="session")
def engine():
    client = docker.from_env(timeout=600)
    yield client
    client.close()


@pytest.fixture(scope="session")
def image(engine):
    return build()
