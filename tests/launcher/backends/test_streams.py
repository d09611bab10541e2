"""What every backend owes the launcher, over each way of reaching it."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conformance.elsewhere import PLACES
from tests.hosts import doors

pytestmark = pytest.mark.engine

ECHO = """
import os
out = open(1, "wb")
while data := os.read(0, 65536):
    out.write(data)
    out.flush()
"""
TRY_TO_CHANGE = """
import hashlib, os, pathlib
for path in sorted(pathlib.Path("/data").rglob("*.csv")):
    for change in (lambda: path.open("a"), path.unlink, lambda: path.chmod(0), path.with_name("new").touch):
        try:
            change()
            print("changed")
        except OSError:
            pass
    print(path.name, hashlib.sha256(path.read_bytes()).hexdigest())
"""


@pytest.fixture(
    params=["socket", "tls", "ssh", "e2b_stand_in", *(p for p in PLACES if "e2b" not in p.values[0])]
)
def place(request, image, tmp_path):
    docker = {"backend": "docker", "image": image}
    if request.param == "tls":
        with doors.by_tls(tmp_path) as variables:
            yield docker, variables
    elif request.param in ("socket", "ssh"):
        yield docker, doors.by_ssh(tmp_path) if request.param == "ssh" else {}
    else:
        yield request.getfixturevalue(request.param)


def test_text_crosses_both_ways_at_once_and_hanging_up_ends_the_wait(run, place):
    chance = random.Random(1)
    lines = ["".join(chance.choices("aé語😀", k=size)).encode() + b"\n" for size in (1, 3000, 7, 900_000, 2)]
    with run(ECHO, *place) as container, ThreadPoolExecutor() as threads:
        try:
            for line in lines:
                sending, echo = threads.submit(container.send, line), b""
                while len(echo) < len(line):
                    data = threads.submit(container.receive).result(60)
                    assert data, container.exit_reason()
                    echo += data
                sending.result(60)
                assert echo == line
            waiting = threads.submit(container.receive)
        finally:
            container.disconnect()
        assert waiting.result(60) == b""
        container.disconnect()
        with pytest.raises(OSError):
            container.send(b"more")


def test_private_files_arrive_whole_and_read_only_and_the_last_words_come_back(run, place, tmp_path):
    chance, folder = random.Random(2), tmp_path / "data"
    sizes = {"a.csv": 512, f"b {'é' * 100}.csv": 1, "c 'x' $y.csv": 3_000_001, "deep/er/d.csv": 513}
    expected = []
    for (name, size), mode in zip(sizes.items(), (0o644, 0o600, 0o600, 0o640), strict=True):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(size))
        path.chmod(mode)
        expected.append(f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}")
    with run(f"input(){TRY_TO_CHANGE}raise SystemExit('Goodbye.')", *place, data=folder) as container:
        container.send(b"\n")
        assert b"".join(iter(container.receive, b"")).decode().splitlines() == expected, (
            container.exit_reason()
        )
        assert container.exit_reason() == "Goodbye."
    assert (folder / "c 'x' $y.csv").stat().st_mode & 0o777 == 0o600
