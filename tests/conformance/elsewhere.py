"""More places for the suite. Each names a session fixture here that gives `(options, variables)`."""

import pytest

from tests.hosts import host
from tests.hosts.e2b import StandIn

PLACES = [
    pytest.param(name, marks=[pytest.mark.engine, pytest.mark.full])
    for name in ("remote", "runsc", "remapped", "podman", "kubernetes", "e2b_stand_in")
]


@pytest.fixture(scope="session")
def second_engine(image):
    with host("engine", image) as variables:
        yield variables


@pytest.fixture(scope="session")
def remote(second_engine, image):
    return {"backend": "docker", "image": image}, second_engine


@pytest.fixture(scope="session")
def runsc(second_engine, image):
    return {"backend": "docker", "image": image, "runtime": "runsc"}, second_engine


@pytest.fixture(scope="session")
def remapped(image):
    with host("remapped", image) as variables:
        yield {"backend": "docker", "image": image}, variables


@pytest.fixture(scope="session")
def podman(image):
    with host("podman", image) as variables:
        yield {"backend": "docker", "image": image}, variables


@pytest.fixture(scope="session")
def kubernetes(image):
    with host("cluster", image) as variables:
        yield {"backend": "kubernetes", "image": image}, variables


@pytest.fixture(scope="session")
def e2b_stand_in(image):
    with StandIn() as service:
        yield {"backend": "e2b", "image": image}, service.variables


@pytest.fixture(autouse=True)
def known_gaps_in_gvisor(request):
    """Seen with runsc 20221219. None leaves the sandbox; docs/deployment.md says what each costs."""
    gaps = {
        "reach_the_channel_through_the_agent": "gVisor's /proc ignores that a process is not dumpable",
        "make_a_device": "the node leads only to gVisor's own devices",
        "make_a_user_namespace": "the namespace is one of gVisor's own",
    }
    given = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    if given.get("anywhere") == "runsc" and given.get("name") in gaps:
        request.applymarker(pytest.mark.xfail(reason=gaps[given["name"]]))
