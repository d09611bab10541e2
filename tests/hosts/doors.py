"""This machine's own engine, reached as a remote one is: by TLS, or by ssh. Each gives the variables."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

from launcher.boundary.container import shut_down
from tests.hosts import HERE


def certify(folder):
    subprocess.run([HERE / "certify", folder], check=True)
    return str(folder)


@contextmanager
def by_tls(folder):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=f"{certify(folder)}/ca.pem")
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    engine = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")

    def relay(connection):
        with (
            suppress(OSError),
            context.wrap_socket(connection, server_side=True) as near,
            socket.socket(socket.AF_UNIX) as far,
        ):
            far.connect(engine)
            back = _in_thread(_copy, far, near)
            _copy(near, far)
            back.join()

    def serve():
        with suppress(OSError):
            while True:
                _in_thread(relay, listener.accept()[0])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        _in_thread(serve)
        host = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        yield {"DOCKER_HOST": host, "DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(folder)}
        shut_down(listener)


def by_ssh(folder):
    """This `ssh` notes its arguments, and runs the remote command here."""
    program = folder / "ssh"
    program.write_text(
        f'#!/bin/sh\necho "$@" >>"$0.log"\nwhile [ "$1" != -- ]; do shift; done\nshift 2\n'
        f"DOCKER_HOST='{os.environ.get('DOCKER_HOST', '')}' exec \"$@\"\n"
    )
    program.chmod(0o755)
    return {"DOCKER_HOST": "ssh://someone@127.0.0.1:2222", "PATH": f"{folder}:{os.environ['PATH']}"}


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(1 << 20):
            target.sendall(data)
    shut_down(target)


def _in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
