"""The part of Hugging Face's Hub API that pushing a Space uses, as huggingface-hub calls it."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

import yaml

from tests.sites import Site, respond


@dataclass
class Space:
    private: bool
    files: dict = field(default_factory=lambda: {".gitattributes": b"", "README.md": b"new"})
    secrets: dict = field(default_factory=dict)


class Hub(Site):
    """`token` may write to the Spaces of `me`."""

    token = "hf_write"

    def __init__(self):
        super().__init__()
        self.spaces = {}

    def answer(self, handler):
        status, body = self._reply(handler.visit)
        respond(body, status)(handler)

    def _reply(self, visit):
        if visit.headers.get("Authorization") != f"Bearer {self.token}":
            return 401, {"error": "Invalid credentials in Authorization header"}
        if (visit.method, visit.target) == ("POST", "/api/repos/create"):
            return self._create(json.loads(visit.body))
        if (visit.method, visit.target) == ("POST", "/api/validate-yaml"):
            card = yaml.safe_load(json.loads(visit.body)["content"].split("---")[1])
            if card.get("sdk") != "docker" or len(card.get("short_description", "")) > 60:
                return 400, {"errors": [{"message": "invalid metadata"}]}
            return 200, {"errors": [], "warnings": []}
        parts = re.fullmatch(r"/api/spaces/([^/]+/[^/?]+)([^?]*)\??", visit.target)
        if not (parts and (space := self.spaces.get(parts[1]))):
            return 404, {"error": "Repository not found"}
        match visit.method, parts[2]:
            case "GET", "" | "/revision/main":
                siblings = [{"rfilename": name} for name in space.files]
                return 200, {"id": parts[1], "private": space.private, "sha": "0" * 40, "siblings": siblings}
            case "POST", "/secrets":
                secret = json.loads(visit.body)
                space.secrets[secret["key"]] = secret["value"]
                return 200, {}
            case "POST", "/preupload/main":
                return 200, {"files": [_mode(space, file) for file in json.loads(visit.body)["files"]]}
            case "POST", "/commit/main" if visit.headers["Content-Type"] == "application/x-ndjson":
                _commit(space, [json.loads(line) for line in visit.body.splitlines()])
                return 200, {"commitUrl": f"{self.url}/spaces/{parts[1]}/commit/1", "commitOid": "1" * 40}
        return 404, {"error": "Sorry, we can't find the page you are looking for."}

    def _create(self, asked):
        name = f"{asked['organization']}/{asked['name']}"
        if (asked["type"], asked["sdk"]) != ("space", "docker"):
            return 400, {"error": "Invalid input"}
        if asked["organization"] != "me":
            return 403, {"error": "You don't have the rights to create a space under this namespace"}
        if name in self.spaces:
            return 409, {"error": "You already created this space repo", "url": f"{self.url}/spaces/{name}"}
        self.spaces[name] = Space(private=asked.get("visibility") == "private")
        return 200, {"url": f"{self.url}/spaces/{name}"}


def _mode(space, file):
    binary = b"\0" in base64.b64decode(file["sample"])
    mode = {"path": file["path"], "uploadMode": "lfs" if binary else "regular", "shouldIgnore": False}
    if (content := space.files.get(file["path"])) is not None:
        mode["oid"] = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return mode


def _commit(space, lines):
    assert lines[0]["key"] == "header"
    for line in lines[1:]:
        if line["key"] == "deletedFile":
            del space.files[line["value"]["path"]]
        else:
            space.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
