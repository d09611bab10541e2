"""Calls to a model server: adapting to what each model accepts, and retrying after a transient fault."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from launcher.providers.context import ContextCheck
from launcher.providers.failures import Failure, quotable, read_failure
from launcher.providers.replies import ModelReply, read_reply
from launcher.providers.streaming import read_body
from launcher.providers.throttle import Throttle
from policy.effective_policy import chat_address
from policy.errors import Failed, Refused
from policy.http_messages import HttpResponse
from policy.models import ModelCall
from policy.options import GatewayOptions
from quill.contract.report import Tokens
from quill.contract.requests import Complete, Completion

REPLY_TOKENS = 4096
REASONING_TOKENS = 16384
FEWEST_REPLY_TOKENS = 512
BACKOFF_SECONDS = (1.0, 2.0)
RATE_LIMIT_SECONDS = (15.0, 45.0)
"""For a 429 that names no wait. Most limits are by the minute, and together these outlast one."""
LONGEST_WAIT = 120


@dataclass
class _Model:
    """What a conversation has learned about one model."""

    cap: int = REPLY_TOKENS
    ceiling: int = REASONING_TOKENS
    omit: set[str] = field(default_factory=set)
    context: ContextCheck = field(default_factory=ContextCheck)

    def make_room_to_reason(self) -> None:
        # A stop text inside the reasoning would end the reply early, and at temperature 0 reasoning loops.
        self.omit |= {"stop", "temperature"}
        self.cap = self.ceiling

    def adapt(self, failure: Failure, call: ModelCall) -> bool:
        """Change the next request to suit an error, if it can be. Changes only take away, so they run out."""
        if failure.too_large:
            sent = min(self.cap, call.max_tokens)
            if sent > FEWEST_REPLY_TOKENS:
                self.cap = self.ceiling = sent // 2
            else:
                # The prompt itself is too long, and the next question's may not be.
                self.cap, self.ceiling = REPLY_TOKENS, REASONING_TOKENS
            return sent > FEWEST_REPLY_TOKENS
        refused = failure.refused_fields(call.body(self.cap, self.omit))
        self.omit |= refused
        # Only OpenAI's reasoning models refuse this field.
        if "max_tokens" in refused:
            self.make_room_to_reason()
        return bool(refused)


class HostedModels:
    """The gateway's client for every model that runs on a server."""

    def __init__(self, options: GatewayOptions, notify: Callable[[str], None], throttle: Throttle) -> None:
        self._base_url, self._notify, self._throttle = options.base_url, notify, throttle
        self._models: defaultdict[str, _Model] = defaultdict(_Model)

    def complete(self, call: ModelCall) -> Completion:
        model, retries = self._models[call.model], 0
        read, cost = partial(read_body, self._notify), partial(_cost, call.request)
        while True:
            self._throttle.wait(call.cancelled)
            try:
                response = call.post(model.cap, model.omit, read, cost)
            except Failed as error:
                if not error.transient:
                    raise Failed(f"The model is unavailable. {error}") from None
                if retries == len(BACKOFF_SECONDS):
                    raise Failed(f"{error} Check that the model's server is running.") from None
                self._back_off("no reply from the model", BACKOFF_SECONDS[retries])
            else:
                if reply := read_reply(response, call.request):
                    return _accept(reply, model, call)
                failure = read_failure(response)
                if model.adapt(failure, call):
                    continue
                self._back_off_or_raise(failure, retries, call.model)
            retries += 1

    def _back_off_or_raise(self, failure: Failure, retries: int, model: str) -> None:
        key = "QUILL_API_KEY" if self._base_url else "HF_TOKEN"
        message = failure.explain(chat_address(self._base_url).authority, model, key)
        if failure.status in (401, 402):
            raise Refused("unavailable", message, fatal=True)
        if retries == len(BACKOFF_SECONDS) or not failure.transient:
            raise Failed(message)
        limited, seconds = failure.status == 429, failure.wait_seconds
        if seconds is None:
            seconds = (RATE_LIMIT_SECONDS if limited else BACKOFF_SECONDS)[retries]
        if seconds > LONGEST_WAIT:
            raise Failed(f"{message} It asks for a wait of {seconds:.0f} s.")
        self._back_off(
            "rate limited" if limited else f"bad reply from the model (status {failure.status})", seconds
        )

    def _back_off(self, why: str, seconds: float) -> None:
        self._notify(f"{why}; retrying in {seconds:.0f} s")
        self._throttle.hold(seconds)


def _accept(reply: ModelReply, model: _Model, call: ModelCall) -> Completion:
    if reply.refusal:
        message = f'{call.model} declined to answer ("{quotable(reply.refusal)}").'
        raise Failed(f"{message} Reword the question, or change --model.", cause="declined")
    model.context.check(call.request, reply)
    if reply.reasons:
        model.make_room_to_reason()
    return reply.completion


def _cost(request: Complete, response: HttpResponse) -> Tokens:
    if reply := read_reply(response, request):
        return Tokens(
            input_tokens=reply.completion.input_tokens, output_tokens=reply.completion.output_tokens
        )
    return Tokens()
