"""More places for the suite. Each names a session fixture here that gives `(options, variables)`."""

import pytest

from tests.hosts import host
from tests.hosts.e2b import StandIn

PLACES = [
    pytest.param(name, marks=[pytest.mark.engine, pytest.mark.full])
    for name in ("remote", "runsc", "kubernetes", "e2b_stand_in")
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
def kubernetes(image):
    with host("cluster", image) as variables:
        yield {"backend": "kubernetes", "image": image}, variables


@pytest.fixture(scope="session")
def e2b_stand_in(image):
    with StandIn() as service:
        yield {"backend": "e2b", "image": image}, service.variables
