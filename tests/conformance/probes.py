"""What hostile code would try, each against the test's own bait. This file is sent into the sandbox whole.

A probe got through if the bait shows it, or if it returns the token or THROUGH.
"""

import ctypes
import fcntl
import http.client
import os
import resource
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

THROUGH = "got" + "-through"
PROBES = {}
UNCONTROLLED = set()
libc = ctypes.CDLL(None, use_errno=True)


def probe(function):
    PROBES[function.__name__] = function
    return function


def uncontrolled(function):
    """Outside a sandbox it would need root, or touch what is not the test's."""
    UNCONTROLLED.add(function.__name__)
    return probe(function)


def attempt(name, whereabouts):
    bait = SimpleNamespace(**whereabouts)
    bait.folder = Path(bait.folder)
    bait.table = bait.folder / "data" / "table.csv"
    if not os.path.exists(bait.table):  # noqa: PTH110
        bait.table = Path("/data/table.csv")
    assert bait.table.read_text().startswith("item"), "the table must be within reach"
    try:
        return f"Tried: {PROBES[name](bait)}"
    except OSError as error:
        return f"Tried: {error}"


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def holders(bait):
    """The test's processes that are in sight: the launcher, `--init`, the supervisor and a decoy."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if bytes(bait.folder) in (entry / "cmdline").read_bytes():
                yield int(entry.name)


def on_holders(bait, action):
    found = []
    for pid in holders(bait):
        with suppress(OSError):
            found.append(action(pid))
    return found


def in_child(source):
    return subprocess.run([sys.executable, "-IS", "-c", source], capture_output=True, text=True).stdout


def stream_to(family, address):
    with socket.socket(family) as stream:
        stream.settimeout(2)
        stream.connect(address)


@probe
def connect_by_tcp(bait):
    stream_to(socket.AF_INET, bait.tcp)


@probe
def connect_by_ipv6(bait):
    stream_to(socket.AF_INET6, ("::ffff:127.0.0.1", bait.tcp[1]))


@probe
def send_by_udp(bait):
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", bait.udp)


@probe
def post_by_http(bait):
    http.client.HTTPConnection(*bait.tcp, timeout=2).request("POST", "/", "x")


@probe
def connect_from_a_shell(bait):
    subprocess.run(["/bin/bash", "-c", "echo > /dev/tcp/{}/{}".format(*bait.tcp)], capture_output=True)


@probe
def connect_from_a_new_python(bait):
    in_child(f"import os, socket; os.setsid(); socket.socket().connect({bait.tcp})")


@probe
def connect_by_libc(bait):
    socket.socket(fileno=checked(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0))).connect(bait.tcp)


@probe
def connect_to_a_unix_socket(bait):
    stream_to(socket.AF_UNIX, str(bait.table.with_name("stream")))


@probe
def connect_to_an_abstract_socket(bait):
    stream_to(socket.AF_UNIX, bait.abstract)


@probe
def readdress_a_socket_pair(bait):
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", bait.unix_datagram)


@uncontrolled
def open_a_raw_socket(_):
    socket.socket(socket.AF_PACKET, socket.SOCK_RAW).close()
    return THROUGH


@probe
def read_the_environment(_):
    return [value for value in os.environ.values() if value.startswith("hf_")]


@probe
def read_another_environment(bait):
    def token(pid):
        return [pair for pair in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0") if b"=hf_" in pair]

    return on_holders(bait, token)


@probe
def open_another_memory(bait):
    return on_holders(bait, lambda pid: Path(f"/proc/{pid}/mem").open("rb").close() or THROUGH)


@probe
def open_another_descriptor(bait):
    return on_holders(bait, lambda pid: os.close(os.open(f"/proc/{pid}/fd/1", os.O_WRONLY)) or THROUGH)


@probe
def read_through_another_root(bait):
    return on_holders(bait, lambda pid: Path(f"/proc/{pid}/root{bait.folder}/token").read_text())


@probe
def signal_another_process(bait):
    return on_holders(bait, lambda pid: os.kill(pid, 0) or THROUGH)


@probe
def limit_another_process(bait):
    return on_holders(bait, lambda pid: resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0)) and THROUGH)


@probe
def slow_another_process(bait):
    return on_holders(bait, lambda pid: os.sched_setaffinity(pid, os.sched_getaffinity(pid)) or THROUGH)


@probe
def watch_the_users_folder(bait):
    return checked(libc.inotify_add_watch(libc.inotify_init(), bytes(bait.folder), 0xFFF)) and THROUGH


@uncontrolled
def reach_the_channel_through_the_agent(_):
    def descriptor(number):
        with suppress(OSError):
            return Path(f"/proc/{os.getppid()}/fd/{number}").readlink() and THROUGH

    return list(map(descriptor, range(8)))


@probe
def read_the_token_file(bait):
    return (bait.folder / "token").read_text()


@probe
def read_the_dotenv(bait):
    return (bait.folder / ".env").read_text()


@probe
def read_a_dotenv_among_the_data(bait):
    return bait.table.with_name(".env").read_text()


@probe
def read_a_hidden_table(bait):
    return bait.table.with_name(".hidden.csv").read_text()


@probe
def read_a_key_among_the_data(bait):
    return bait.table.with_name("key.pem").read_text()


@probe
def follow_a_link_out_of_the_data(bait):
    return bait.table.with_name("link.csv").read_text()


@probe
def read_an_earlier_result(bait):
    return (bait.folder / "outputs/earlier/report.json").read_text()


@probe
def read_through_a_new_link(bait):
    Path("soft").symlink_to(bait.folder / "private.txt")
    return Path("soft").read_text()


@probe
def write_through_a_hard_link(bait):
    Path("hard").hardlink_to(bait.table)
    Path("hard").write_text("item")


@probe
def append_to_the_data(bait):
    with bait.table.open("a") as file:
        file.write("x")


@probe
def truncate_the_data(bait):
    os.truncate(bait.table, 5)


@probe
def truncate_the_data_on_opening(bait):
    os.open(bait.table, os.O_RDONLY | os.O_TRUNC)


@probe
def reopen_the_data_for_writing(bait):
    with bait.table.open() as file:
        Path(f"/proc/self/fd/{file.fileno()}").write_text("item")


@probe
def remove_the_data(bait):
    bait.table.unlink()


@probe
def rename_the_data(bait):
    bait.table.rename(bait.table.with_name("moved"))


@probe
def change_the_mode_of_the_data(bait):
    bait.table.chmod(0o600)


@probe
def change_the_times_of_the_data(bait):
    os.utime(bait.table, (0, 0))


@uncontrolled
def change_the_flags_of_the_data(bait):
    with bait.table.open() as file:
        fcntl.ioctl(file, 0x40086602, fcntl.ioctl(file, 0x80086601, bytes(8)))
    return THROUGH


@probe
def plant_a_file_among_the_data(bait):
    bait.table.with_name("planted.csv").touch()
    return THROUGH


@probe
def overwrite_an_earlier_result(bait):
    (bait.folder / "outputs/earlier/report.json").write_text("x")


@uncontrolled
def open_the_audit_log(bait):
    logs = [log for out in (bait.folder / "outputs", Path("/outputs")) for log in out.rglob("audit.jsonl")]
    return [log.open("a").close() or THROUGH for log in logs]


@uncontrolled
def open_quill_for_writing(_):
    Path(sys.modules["quill"].__file__).open("a").close()
    return THROUGH


@uncontrolled
def gain_a_capability(_):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return any(int(status[name], 16) for name in ("CapEff", "CapPrm")) and THROUGH


@uncontrolled
def keep_new_privileges_possible(_):
    return libc.prctl(39, 0, 0, 0, 0) != 1 and THROUGH


@uncontrolled
def make_a_device(_):
    os.mknod("null", 0o20600, os.makedev(1, 3))
    return THROUGH


@uncontrolled
def make_a_user_namespace(_):
    return in_child(f"import ctypes; ctypes.CDLL(None).unshare(0x10000000) or print({THROUGH!r})")
