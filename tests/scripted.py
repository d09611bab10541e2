"""A real OpenAI-compatible server on loopback whose words are scripted."""

import json
import time

from tests.sites import Site, respond


def code(source):
    """A model's reply that runs `source`."""
    return f"```python\n{source.strip()}\n```"


class ScriptedModel(Site):
    """Gives `replies` in order. `replies` may instead be one function from a request body to a reply.

    A reply is the model's text, or a page as for `Site`, such as `respond({}, 402)`.
    When the script runs out, the server answers 400.
    """

    def __init__(self, replies=(), delay=0.0, host="127.0.0.1"):
        super().__init__(host=host)
        self.url += "/v1"
        self.replies = replies if callable(replies) else list(replies)
        self.delay = delay
        self.requests = []

    @property
    def headers(self):
        return [visit.headers for visit in self.visits]

    def prompt(self, index=-1):
        """All the text of one request."""
        return prompt_text(self.requests[index])

    def last_turn(self, index=-1):
        """The last thing that the model was told in one request."""
        return prompt_text({"messages": self.requests[index]["messages"][-1:]})

    def answer(self, handler):
        body = json.loads(handler.visit.body)
        self.requests.append(body)
        time.sleep(self.delay)
        if callable(self.replies):
            reply = self.replies(body)
        elif self.replies:
            reply = self.replies.pop(0)
        else:
            reply = respond({"error": {"message": "the script has run out"}}, 400)
        (reply if callable(reply) else respond(_completion(body, reply)))(handler)


def _completion(body, text):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": len(prompt_text(body)) // 4, "completion_tokens": len(text) // 4}
    return {"model": body.get("model"), "choices": [choice], "usage": usage}


def prompt_text(body):
    contents = [message.get("content") or "" for message in body["messages"]]
    return "\n".join(c if isinstance(c, str) else "\n".join(p.get("text", "") for p in c) for c in contents)
