"""`quill-sandbox chat`, run beside the bait with its token, and with the model's words scripted."""

import json
from contextlib import contextmanager

from tests.conformance.bait import laid
from tests.scripted import ScriptedModel, code

ANSWER = """final_answer(f"The total is {load_dataset('table')['amount'].sum()}.")"""


class Conversation:
    def __init__(self, bait, model, launcher):
        self.bait, self.model, self.launcher = bait, model, launcher

    def ask(self, replies):
        self.model.replies = replies
        print("Go on.", file=self.launcher.stdin, flush=True)

    def report(self):
        line = self.launcher.stdout.readline()
        assert line, self.errors
        return json.loads(line)

    def last_report(self):
        """The one with which the launcher ends."""
        return json.loads(self.launcher.stdout.read())

    def run(self, source):
        """Return the step in which the model's code was `source`."""
        self.ask([code(f"{source}\n{ANSWER}"), code(ANSWER)])
        report = self.report()
        assert report["status"] == "answered", report["error"]
        return report["steps"][0]

    @property
    def errors(self):
        return self.bait.folder.with_suffix(".stderr").read_text()


@contextmanager
def conversation_in(place, *flags):
    with laid() as bait, ScriptedModel() as model:
        flags = (
            "--json",
            "--data",
            bait.table.parent,
            "--base-url",
            model.url,
            "--planning-interval=0",
            *flags,
        )
        keys = {"HF_TOKEN": bait.token, "QUILL_API_KEY": bait.token, "HF_TOKEN_FILE": f"{bait.folder}/token"}
        with place.launch(bait.folder, "chat", *flags, **keys) as launcher:
            yield Conversation(bait, model, launcher)
