"""`place` is every backend; `anywhere` adds plain `docker run`, which only the command line can reach."""

import pytest

from tests.conformance import elsewhere
from tests.conformance.elsewhere import *  # noqa: F403
from tests.conformance.places import Place, plain

PLACES = ["process", pytest.param("docker", marks=pytest.mark.engine), *elsewhere.PLACES]
PLAIN = [pytest.param(name, marks=pytest.mark.engine) for name in ("run", "run-init", "run-user")]


@pytest.fixture(scope="session", params=PLACES)
def place(request):
    return _place(request)


@pytest.fixture(scope="session", params=[*PLACES, *PLAIN])
def anywhere(request):
    return _place(request)


def _place(request):
    name = request.param
    if name == "process":
        return Place(name, {"backend": name})
    if name == "docker":
        return Place(name, {"backend": name, "image": request.getfixturevalue("image")})
    if name in (param.values[0] for param in PLAIN):
        return plain(name, request.getfixturevalue("image"))
    return Place(name, *request.getfixturevalue(name))
