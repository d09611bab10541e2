"""A stand-in for E2B on loopback. The real SDK talks to it, and each machine is a real container.

It speaks the parts of E2B's REST API, and of the Connect API of the agent in each machine, that Quill uses.
As at E2B, a command outlives its caller and lacks the image's variables, and a machine ends with its lease.
"""

import base64
import json
import queue
import re
import struct
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "e2b_" + "0" * 40
_END_OF_STREAM = 2


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.templates, self.leases, self.commands = [], {}, {}, {}
        self.chunk_bytes = 32 * 1024

    @property
    def variables(self):
        url = f"http://127.0.0.1:{self.server_port}"
        return {"E2B_API_KEY": KEY, "E2B_API_URL": url, "E2B_SANDBOX_URL": url, "E2B_DOMAIN": "localhost"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        for machine in list(self.leases):
            self.end(machine)

    def bodies(self, name):
        return [body for called, body in self.calls if called == name]

    def service_actions(self):
        for machine, until in list(self.leases.items()):
            if time.monotonic() > until:
                self.end(machine)

    def lease(self, machine, seconds):
        self.leases[machine] = time.monotonic() + seconds

    def end(self, machine):
        subprocess.run(["docker", "rm", "--force", machine], capture_output=True)
        self.leases.pop(machine, None)

    def handle_error(self, *_):
        """Callers hang up in the middle of streams."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    ROUTES = {
        "POST /v3/templates": "name_template",
        r"POST /v2/templates/(.+)/builds/1": "build_template",
        r"GET /templates/(.+)/builds/1/status": "build_status",
        "POST /v2/sandboxes": "create",
        r"POST /sandboxes/(.+)/timeout": "renew",
        r"DELETE /sandboxes/(.+)": "kill",
        "POST /files": "write",
        "POST /process.Process/Start": "start",
        "POST /process.Process/SendInput": "send_input",
    }

    def route(self):
        self.raw = self._read_body()
        self.machine = self.headers.get("E2b-Sandbox-Id")
        if self.machine and self.machine not in self.server.leases:
            return self._reply(502, {"code": 502, "message": "The sandbox was not found"})
        if not self.machine and self.headers.get("X-API-Key") != KEY:
            return self._reply(401, {"code": 401, "message": "Invalid API key"})
        for pattern, name in self.ROUTES.items():
            if match := re.fullmatch(pattern, f"{self.command} {urlsplit(self.path).path}"):
                text = self.raw[5:] if name == "start" else self.raw
                self.body = text if name == "write" else json.loads(text or "{}")
                self.server.calls.append((name, self.body))
                return getattr(self, name)(*match.groups())
        return self._reply(404, {"code": 404, "message": "No such call"})

    do_GET = do_POST = do_DELETE = route

    def name_template(self):
        name = self.body["name"]
        lists = {"names": [name], "aliases": [name], "tags": []}
        self._reply(202, {"templateID": name, "buildID": "1", "public": False, **lists})

    def build_template(self, name):
        image = self.body["fromImage"]
        if not subprocess.run(["docker", "image", "inspect", image], capture_output=True).returncode:
            self.server.templates[name] = image
        self._reply(202, {})

    def build_status(self, name):
        status = {"status": "error", "reason": {"message": "The image was not found", "logEntries": []}}
        if name in self.server.templates:
            status = {"status": "ready"}
        self._reply(200, {"templateID": name, "buildID": "1", "logs": [], "logEntries": [], **status})

    def create(self):
        name, machine = self.body["templateID"], f"quill-e2b-{uuid.uuid4().hex[:12]}"
        if name not in self.server.templates:
            return self._reply(404, {"code": 404, "message": f"template '{name}' not found"})
        run = ["docker", "run", "--detach", "--rm", "--init", "--network=none", "--user=0", "--name", machine]
        subprocess.check_output([*run, "--entrypoint=sleep", self.server.templates[name], "3600"])
        self.server.lease(machine, self.body["timeout"])
        return self._reply(
            201, {"templateID": name, "sandboxID": machine, "clientID": "1", "envdVersion": "0.6.7"}
        )

    def renew(self, machine):
        self.server.lease(machine, self.body["timeout"])
        self._reply(204)

    def kill(self, machine):
        self.server.end(machine)
        self._reply(204)

    def write(self):
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        path = query["path"]
        command = self._exec(query["username"], "install", "-D", "--mode=666", "/dev/stdin", path)
        subprocess.run(command, input=self.body, check=True)
        self._reply(200, [{"name": path.rpartition("/")[2], "type": "file", "path": path}])

    def start(self):
        user = base64.b64decode(self.headers["Authorization"].split()[1]).decode().rstrip(":")
        asked = self.body["process"]
        variables = [f"{k}={v}" for k, v in ({"PATH": "/usr/bin:/bin"} | asked.get("envs", {})).items()]
        command = self._exec(user, "env", "-iC", asked["cwd"], *variables, asked["cmd"], *asked["args"])
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, bufsize=0, **pipes)
        if self.body.get("stdin"):
            self.server.commands[process.pid] = process
        self.send_response(200)
        self.send_header("Content-Type", "application/connect+json")
        self.send_header("Connection", "close")
        self.end_headers()
        self._event(start={"pid": process.pid})
        events = queue.Queue(64)
        for name in ("stdout", "stderr"):
            threading.Thread(target=self._pump, args=(process, name, events), daemon=True).start()
        for _ in range(2):
            for data in iter(events.get, None):
                self._event(data=data)
        self._event(end={"exitCode": process.wait(), "exited": True})
        self._frame(_END_OF_STREAM, {})

    def send_input(self):
        stdin = self.server.commands[self.body["process"]["pid"]].stdin
        stdin.write(base64.b64decode(self.body["input"]["stdin"]))
        self._reply(200, {})

    def _exec(self, user, *command):
        return ["docker", "exec", "--interactive", f"--user={user}", self.machine, *command]

    def _pump(self, process, name, events):
        while data := getattr(process, name).read(self.server.chunk_bytes):
            events.put({name: base64.b64encode(data).decode()})
        events.put(None)

    def _event(self, **event):
        self._frame(0, {"event": event})

    def _frame(self, flags, message):
        data = json.dumps(message).encode()
        with suppress(OSError):
            self.wfile.write(struct.pack(">BL", flags, len(data)) + data)

    def _read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _reply(self, status, message=None):
        data = b"" if message is None else json.dumps(message).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
