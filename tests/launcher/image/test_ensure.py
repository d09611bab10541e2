"""Building and clearing away, on the real engine, with a Dockerfile of two tiny stages."""

import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from launcher import assets
from launcher.errors import UnavailableError
from launcher.image import source
from launcher.image.ensure import ensure_image
from launcher.image.usage import UsageLog

pytestmark = pytest.mark.engine
DOCKERFILE = "FROM scratch AS stage\nCOPY LICENSE /\nFROM scratch\nCOPY --from=stage /LICENSE /copy\n"


@pytest.fixture
def repository(engine, monkeypatch, tmp_path):
    name = f"quill-test-{uuid.uuid4().hex[:8]}"
    monkeypatch.setitem(source.REPOSITORIES, "sandbox", name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("QUILL_BASE_IMAGE", "unused")
    yield name
    stages = {stage for uses in UsageLog.of_this_user().split() for use in uses for stage in use.stages}
    for leftover in [*tags(engine, name), *stages]:
        engine.api.remove_image(leftover)


@pytest.fixture
def edit(repository, monkeypatch, tmp_path):
    def edit(checkout="first", dockerfile=DOCKERFILE):
        folder = tmp_path / checkout
        folder.mkdir(exist_ok=True)
        (folder / "Dockerfile").write_text(dockerfile)
        (folder / "LICENSE").write_text(uuid.uuid4().hex)
        monkeypatch.setattr(assets, "ROOT", folder)
        monkeypatch.setattr(assets, "PACKAGES", folder)

    edit()
    return edit


def tags(engine, repository):
    return {tag for image in engine.api.images(repository) for tag in image["RepoTags"]}


def two_hours_pass():
    for file in UsageLog.of_this_user().folder.glob("*.json"):
        then = file.stat().st_mtime - 7200
        os.utime(file, (time.time(), then))


def test_parallel_runs_build_once_and_later_runs_not_at_all(engine, repository, edit):
    said = []
    with ThreadPoolExecutor() as pool:
        references = set(pool.map(lambda _: ensure_image(engine, said.append), range(3)))
    assert references == {f"{repository}:{source.source_digest()}"}
    assert sum(line.startswith("Building") for line in said) == 1
    assert {ensure_image(engine, pytest.fail)} == references


def test_a_change_builds_a_new_latest_and_a_recent_image_stays(engine, repository, edit):
    before = ensure_image(engine, print)
    edit()
    after = ensure_image(engine, print)
    assert tags(engine, repository) == {before, after, f"{repository}:latest"}
    assert engine.images.get(repository).id == engine.images.get(after).id != engine.images.get(before).id


def test_stale_images_go_with_their_cache_but_not_those_in_use(engine, repository, edit):
    ensure_image(engine, print)
    (stale_stage,) = UsageLog.of_this_user().split()[0][0].stages
    edit()
    in_a_container = ensure_image(engine, print)
    edit("second")
    of_another_checkout = ensure_image(engine, print)
    container = engine.containers.create(in_a_container, "unused")
    try:
        two_hours_pass()
        edit()
        newest = ensure_image(engine, print)
    finally:
        container.remove()
    assert tags(engine, repository) == {in_a_container, of_another_checkout, newest, f"{repository}:latest"}
    assert stale_stage not in engine.api.images(all=True, quiet=True)


def test_a_failed_build_shows_its_reason_and_what_to_do(engine, edit):
    edit(dockerfile="FROM scratch\nCOPY absent /\n")
    with pytest.raises(UnavailableError, match=r"(?s)absent.*quill-sandbox build"):
        ensure_image(engine, print)
