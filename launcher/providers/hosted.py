"""Calls to a model server, with retries, and with what each model has refused remembered."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from launcher.providers import replies
from launcher.providers.throttle import Throttle
from policy.effective_policy import chat_address
from policy.errors import Failed, Refused
from policy.http_messages import HttpResponse
from policy.models import ModelCall
from policy.options import GatewayOptions
from quill.contract.requests import Complete, Completion

BACKOFF_SECONDS = (1.0, 2.0)
LONGEST_WAIT = 60


class HostedModels:
    def __init__(self, options: GatewayOptions, notify: Callable[[str], None], throttle: Throttle) -> None:
        self._options, self._notify, self._throttle = options, notify, throttle
        self._quirks: defaultdict[str, set[str]] = defaultdict(set)

    def complete(self, call: ModelCall) -> Completion:
        quirks, backoffs = self._quirks[call.model], list(BACKOFF_SECONDS)
        while True:
            self._throttle.wait(call.cancelled)
            cap = (
                replies.REASONING_TOKENS if quirks & {replies.THINKS, "max_tokens"} else replies.REPLY_TOKENS
            )
            try:
                reply = call.post(cap, quirks, partial(_tokens, call.request))
            except Failed as error:
                if not error.transient:
                    raise Failed(f"The model is unavailable. {error}") from None
                if not backoffs:
                    raise Failed(f"{error} Check that the model's server is running.") from None
                self._back_off("no reply from the model", backoffs.pop(0))
                continue
            if read := replies.read_reply(reply, call.request):
                completion, thinks = read
                if thinks:
                    # A stop text inside the reasoning would end the reply before it began.
                    quirks.update((replies.THINKS, "stop"))
                return completion
            # Each pass takes a field away for good, so this ends.
            if refused := replies.refused_fields(reply, call.body(cap, quirks)):
                quirks.update(refused)
                continue
            self._retry_or_raise(reply, backoffs, call.model)

    def _retry_or_raise(self, reply: HttpResponse, backoffs: list[float], model: str) -> None:
        base_url = self._options.base_url
        key = "QUILL_API_KEY" if base_url else "HF_TOKEN"
        message = replies.explain(reply, chat_address(base_url).authority, model, key)
        if reply.status in (401, 402):
            raise Refused("unavailable", message, fatal=True)
        if not backoffs or not (reply.ok or reply.status in (408, 429) or reply.status >= 500):
            raise Failed(message)
        seconds, asked = backoffs.pop(0), replies.retry_after(reply)
        if asked is not None and asked > LONGEST_WAIT:
            raise Failed(f"{message} It asks for a wait of {asked:.0f} s.")
        why = "rate limited" if reply.status == 429 else f"bad reply from the model (status {reply.status})"
        self._back_off(why, seconds if asked is None else asked)

    def _back_off(self, why: str, seconds: float) -> None:
        self._notify(f"{why}; retrying in {seconds:.0f} s")
        self._throttle.hold(seconds)


def _tokens(request: Complete, reply: HttpResponse) -> int:
    read = replies.read_reply(reply, request)
    return read[0].input_tokens + read[0].output_tokens if read else 0
