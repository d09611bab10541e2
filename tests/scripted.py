"""A real OpenAI-compatible server on loopback whose words are scripted."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def code(source):
    """A model's reply that runs `source`."""
    return f"```python\n{source.strip()}\n```"


class ScriptedModel:
    """Gives `replies` in order. `replies` may instead be one function from a request body to a reply.

    A reply is the model's text, or a function that takes the HTTP handler and answers by itself.
    When the script runs out, the server answers 400.
    """

    def __init__(self, replies=(), delay=0.0, host="127.0.0.1"):
        self.replies = replies if callable(replies) else list(replies)
        self.delay = delay
        self.requests = []
        self.headers = []
        self._server = ThreadingHTTPServer((host, 0), self._handler())
        self.port = self._server.server_port
        self.url = f"http://{host}:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def prompt(self, index=-1):
        """All the text of one request."""
        return prompt_text(self.requests[index])

    def last_turn(self, index=-1):
        """The last thing that the model was told in one request."""
        return prompt_text({"messages": self.requests[index]["messages"][-1:]})

    def _handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append(body)
                model.headers.append(self.headers)
                time.sleep(model.delay)
                if callable(model.replies):
                    reply = model.replies(body)
                elif model.replies:
                    reply = model.replies.pop(0)
                else:
                    return self.answer(400, {"error": {"message": "the script has run out"}})
                if callable(reply):
                    return reply(self)
                choice = {
                    "index": 0,
                    "finish_reason": "stop",
                    "message": {"role": "assistant", "content": reply},
                }
                usage = {"prompt_tokens": len(prompt_text(body)) // 4, "completion_tokens": len(reply) // 4}
                return self.answer(200, {"model": body.get("model"), "choices": [choice], "usage": usage})

            def answer(self, status, body, headers=()):
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                for name, value in dict(headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        return Handler


def prompt_text(body):
    contents = [message.get("content") or "" for message in body["messages"]]
    return "\n".join(c if isinstance(c, str) else "\n".join(p.get("text", "") for p in c) for c in contents)
