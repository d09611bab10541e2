"""After `kill -9` of the launcher in mid-conversation, nothing keeps running elsewhere."""

import pytest

from tests.conformance.conversation import conversation_in
from tests.conformance.places import Place
from tests.conformance.test_faults import soon
from tests.hosts.admin import pods
from tests.hosts.e2b import StandIn

pytestmark = [pytest.mark.engine, pytest.mark.full]


def kill_while(place, is_running):
    with conversation_in(place) as conversation:
        conversation.run("1")
        assert is_running()
        conversation.launcher.kill()
        assert soon(lambda: not is_running())


@pytest.mark.parametrize("name", ["remote", "runsc"])
def test_the_container_removes_itself(name, request):
    place = Place(name, *request.getfixturevalue(name))
    kill_while(place, place.containers)


def test_the_pod_ends_and_the_next_run_clears_its_record_away(kubernetes, output_of):
    kill_while(
        Place("kubernetes", *kubernetes),
        lambda: any(p.status.phase == "Running" for p in pods(kubernetes[1])),
    )
    assert pods(kubernetes[1])
    output_of("print(1)", *kubernetes)
    assert not pods(kubernetes[1])


def test_the_machine_at_e2b_ends_with_its_lease(image):
    with StandIn() as service:
        kill_while(
            Place("e2b", {"backend": "e2b", "image": image}, service.variables), lambda: service.leases
        )
        assert not service.bodies("kill")
