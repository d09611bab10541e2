"""The baseline, as it runs inside the image: a smolagents CodeAgent with its default prompt and interpreter.

Arguments: the model server's address, the model, the step limit and the task. Prints one line of JSON.
"""

import json
import sys
from urllib.request import Request, urlopen

from smolagents import ChatMessage, CodeAgent, LogLevel, Model, TokenUsage

base_url, model_id, max_steps, task = sys.argv[1:]
tokens = []


class Server(Model):
    """Lighter than any client that smolagents ships, which is to the baseline's advantage."""

    def generate(self, messages, stop_sequences=None, **_):
        body = self._prepare_completion_kwargs(messages, stop_sequences, temperature=0, max_tokens=1024)
        data = json.dumps(body | {"model": model_id}).encode()
        request = Request(f"{base_url}/chat/completions", data, {"Content-Type": "application/json"})
        reply = json.load(urlopen(request))
        usage = TokenUsage(reply["usage"]["prompt_tokens"], reply["usage"]["completion_tokens"])
        tokens.append(usage.total_tokens)
        return ChatMessage("assistant", reply["choices"][0]["message"]["content"], token_usage=usage)


agent = CodeAgent(
    tools=[],
    model=Server(flatten_messages_as_text=True),
    additional_authorized_imports=["pandas.*", "numpy.*", "matplotlib.*"],
    max_steps=int(max_steps),
    verbosity_level=LogLevel.OFF,
)
try:
    result = {"answer": str(agent.run(task))}
except Exception as error:
    result = {"error": str(error)[:300]}
print(json.dumps(result | {"tokens": sum(tokens), "calls": len(tokens)}))
