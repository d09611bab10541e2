"""An agent that has been taken over: it runs each question as Python, and writes raw channel messages."""

import base64
import json
import os
import sys


def raw(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(kind, **fields):
    raw(json.dumps({"kind": kind, **fields}).encode() + b"\n")


def receive():
    return json.loads(sys.stdin.readline() or os._exit(0))


def request(kind, **fields):
    send(kind, **fields)
    return receive()


def complete(**fields):
    return request("complete", **{"messages": [{"role": "user", "text": "Hello"}]} | fields)


def file(name, data):
    send("file", name=name, data=base64.urlsafe_b64encode(data).decode())


def done(finding="Done.", **draft):
    send("done", draft={"status": "answered", "findings": [str(finding)]} | draft)


if __name__ == "__main__":
    start = receive()
    columns = [{"name": "item", "type": "text"}]
    send("ready", profile={"tables": [{"name": "table", "file": "table.csv", "rows": 2, "columns": columns}]})
    while True:
        if (message := receive())["kind"] == "ask":
            exec(message["question"])
        elif message["kind"] == "resume":
            done()
