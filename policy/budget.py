"""The count of what the whole team has spent on one question, and the limits on it."""

import json
from collections import Counter

from policy.errors import Denied
from policy.options import Budgets
from quill.contract.limits import MB
from quill.contract.report import Tokens, Usage
from quill.contract.requests import Complete

# With the operator's budgets, these bound the transcript.
SENT_BYTES = {"complete": 64 * MB, "mcp": 8 * MB, "spans": 16 * MB}
MESSAGES = {"mcp": 200, "spans": 500}
IMAGE_TOKENS = 1000


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // 4)


def prompt_tokens(request: Complete) -> int:
    extras = json.dumps([request.stop, request.json_schema]) if request.json_schema else "".join(request.stop)
    return estimate_tokens(extras) + sum(
        4 + estimate_tokens(t.text) + IMAGE_TOKENS * len(t.images) for t in request.messages
    )


class BudgetTracker:
    def __init__(self, budgets: Budgets) -> None:
        self._budgets = budgets
        self._counts: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self.usage = Usage()
        """It is replaced whole at each change, so that another thread can read it."""

    def room_for_reply(self, prompt_tokens: int) -> int:
        """Return the tokens that one more model call leaves for its reply, or refuse the call."""
        calls, tokens = self._budgets.model_calls, self._budgets.tokens
        left = tokens - self.usage.input_tokens - self.usage.output_tokens - prompt_tokens
        if self.usage.model_calls >= calls:
            message = f"The limit of {calls} model calls is reached. Raise it with --max-calls."
        elif left <= 0:
            message = f"The next call would pass the limit of {tokens:,} tokens. Raise it with --max-tokens."
        else:
            return left
        raise Denied("budget", message, cause="budget", fatal=True)

    def charge(self, agent: str, **spent: int) -> None:
        """Add to the team's figures and to one agent's."""
        own = self.usage.by_agent.get(agent, Tokens())
        own = own.model_copy(update={name: getattr(own, name) + n for name, n in spent.items()})
        totals = {name: getattr(self.usage, name) + n for name, n in spent.items()}
        self.usage = self.usage.model_copy(update={**totals, "by_agent": {**self.usage.by_agent, agent: own}})

    def web_attempt(self) -> None:
        """Count a search or page before it is approved, so that the prompts to approve are limited too."""
        self._counts["web"] += 1
        if self._counts["web"] > self._budgets.web_requests:
            message = f"The limit of {self._budgets.web_requests} searches and pages is reached"
            raise Denied("budget", f"{message} (--max-requests raises it).", cause="budget")

    def web_request(self) -> None:
        self.usage = self.usage.model_copy(update={"web_requests": self.usage.web_requests + 1})

    def message(self, kind: str, size: int) -> None:
        """Count one message of `size` bytes, or refuse it."""
        self._counts[kind] += 1
        if kind in MESSAGES and self._counts[kind] > MESSAGES[kind]:
            raise Denied("budget", f"A question may send {MESSAGES[kind]} {kind} messages.", cause="budget")
        if self._bytes[kind] + size > SENT_BYTES[kind]:
            message = f"A question may send {SENT_BYTES[kind] // MB} MB of {kind} messages."
            raise Denied("budget", message, cause="budget", fatal=kind == "complete")
        self._bytes[kind] += size
