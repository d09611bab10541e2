"""Model calls: the operator's model for the role, within the budget, with at most two retries."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from policy import chat
from policy.errors import Denied, Failed, Refused
from policy.in_force import chat_address
from policy.messages import Incoming, Outgoing
from policy.options import LOCAL_PREFIX, GatewayOptions
from policy.outlet import Outlet
from policy.rules import Rule
from policy.waiting import Throttle
from quill.contract.limits import MB
from quill.contract.requests import Complete, Completion

if TYPE_CHECKING:
    from policy.local.model import LocalModel

REPLY_SECONDS = 300
BACKOFF_SECONDS = (1.0, 2.0)
LONGEST_WAIT = 60
LOCAL_REPLY_TOKENS = 1024

_local_models: dict[str, "LocalModel"] = {}


class Models:
    def __init__(self, options: GatewayOptions, notify: Callable[[str], None], throttle: Throttle) -> None:
        self._options, self._notify, self._throttle = options, notify, throttle
        self._quirks: defaultdict[str, set[str]] = defaultdict(set)

    def complete(self, outlet: Outlet, request: Complete) -> Completion:
        model = self._options.models.get(request.role) or self._options.models["analyst"]
        if chat.points_outside(request):
            raise Denied("schema", "A reply's schema may refer only to itself.")
        room = outlet.meter.room_for_reply(chat.prompt_tokens(request))
        outlet.meter.message("complete", len(request.model_dump_json()))
        call = self._local if model.startswith(LOCAL_PREFIX) else self._hosted
        try:
            reply = call(outlet, request, model, room)
        except Failed as error:
            # Chart review and the browser are optional, and the analyst's model may not take images.
            raise Refused("unavailable", str(error), fatal=request.role != "vision") from None
        outlet.meter.charge(request.agent, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        return reply

    def _hosted(self, outlet: Outlet, request: Complete, model: str, room: int) -> Completion:
        address = chat_address(self._options.base_url)
        rule = outlet.permit("complete", address)
        headers = {"Content-Type": "application/json", **self._authorization(rule)}
        quirks, backoffs = self._quirks[model], list(BACKOFF_SECONDS)
        outlet.meter.charge(request.agent, model_calls=1)
        while True:
            self._throttle.wait(outlet.cancelled)
            fields = chat.payload(request, model, room, quirks)
            outgoing = Outgoing("POST", address, REPLY_SECONDS, 4 * MB, headers, _encode(fields))
            try:
                reply = outlet.send(rule, outgoing, lambda reply: _tokens(reply, request))
            except Failed as error:
                if not error.passing:
                    raise Failed(f"The model is unavailable. {error}") from None
                if not backoffs:
                    raise Failed(f"{error} Check that the model's server is running.") from None
                self._back_off("no reply from the model", backoffs.pop(0))
                continue
            if read := chat.read_reply(reply, request):
                completion, thinks = read
                if thinks:
                    quirks.add(chat.THINKS)
                return completion
            # Each pass takes a field away for good, so this ends.
            if refused := chat.refused_fields(reply, fields):
                quirks.update(refused)
                continue
            self._retry_or_raise(reply, backoffs, address.authority, model)

    def _retry_or_raise(self, reply: Incoming, backoffs: list[float], host: str, model: str) -> None:
        message = chat.explain(reply, host, model, "QUILL_API_KEY" if self._options.base_url else "HF_TOKEN")
        if reply.status in (401, 402):
            raise Refused("unavailable", message, fatal=True)
        if not backoffs or not (reply.ok or reply.status in (408, 429) or reply.status >= 500):
            raise Failed(message)
        seconds, asked = backoffs.pop(0), chat.retry_after(reply)
        if asked is not None and asked > LONGEST_WAIT:
            raise Failed(f"{message} It asks for a wait of {asked:.0f} s.")
        why = "rate limited" if reply.status == 429 else f"bad reply from the model (status {reply.status})"
        self._back_off(why, seconds if asked is None else asked)

    def _back_off(self, why: str, seconds: float) -> None:
        self._notify(f"{why}; retrying in {seconds:.0f} s")
        self._throttle.hold(seconds)

    def _authorization(self, rule: Rule) -> dict[str, str]:
        """A key goes with the rule that names it, and with no other."""
        if rule.credential is None:
            return {}
        key = {"HF_TOKEN": self._options.hf_token, "QUILL_API_KEY": self._options.api_key}[rule.credential]
        if not key:
            message = "No Hugging Face token is set. Set HF_TOKEN, or use --base-url or --model local:ID."
            raise Denied(rule.name, message, cause="unavailable", fatal=True)
        return {"Authorization": f"Bearer {key}"}

    def _local(self, outlet: Outlet, request: Complete, model: str, room: int) -> Completion:
        from policy.local.model import LocalModel, LocalModelError

        local = _local_models.setdefault(model, LocalModel(model.removeprefix(LOCAL_PREFIX), self._notify))
        cap = min(room, LOCAL_REPLY_TOKENS)
        fields = chat.payload(request, model, cap, set())
        line = outlet.logs.leaving("complete", "", "local-model", len(_encode(fields)), {"body": fields})
        outlet.meter.charge(request.agent, model_calls=1)
        try:
            outlet.off_the_clock(local.load)
            reply = outlet.off_the_clock(lambda: local.complete(request, cap, outlet.cancelled))
        except LocalModelError as error:
            outlet.logs.replied(line, error=str(error))
            raise Failed(str(error)) from None
        outlet.logs.replied(
            line, bytes=len(reply.text.encode()), tokens=reply.input_tokens + reply.output_tokens
        )
        return reply.model_copy(update={"text": chat.visible_text(reply.text, request.stop)})


def _encode(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode()


def _tokens(reply: Incoming, request: Complete) -> int:
    read = chat.read_reply(reply, request)
    return read[0].input_tokens + read[0].output_tokens if read else 0
