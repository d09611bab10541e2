"""Model calls. The gateway picks the model, counts the budget and writes every byte of the request.

Retries and the reading of replies decide nothing about what leaves, so they are left to a client.
"""

import json
import re
from collections.abc import Callable, Collection
from typing import Any

from policy.budget import prompt_tokens
from policy.effective_policy import chat_address
from policy.egress import Egress
from policy.errors import Denied, Failed, Refused
from policy.http_messages import BodyReader, HttpRequest, HttpResponse
from policy.options import GatewayOptions
from policy.rules import Rule
from quill.contract.limits import MB
from quill.contract.report import Tokens
from quill.contract.requests import ChatTurn, Complete, Completion

REPLY_SECONDS = 3600
# A server may fetch a schema's remote reference, which would be a way out.
_REMOTE_REFERENCE = re.compile(r'"\$(\w*[rR]ef|id|schema)": "(?!#)')


class ModelCall:
    """One call that the budget allows. A client can choose only the reply's length and what to leave out."""

    def __init__(self, options: GatewayOptions, egress: Egress, request: Complete) -> None:
        if _REMOTE_REFERENCE.search(json.dumps(request.json_schema)):
            raise Denied("schema", "A reply's schema may refer only to itself.")
        self._options, self._egress, self._counted = options, egress, False
        self.request, self.cancelled = request, egress.cancelled
        self.model = options.models.get(request.role) or options.models["analyst"]
        self.max_tokens = egress.budget.room_for_reply(prompt_tokens(request))
        egress.budget.message("complete", len(request.model_dump_json()))

    def run(self, client: Callable[["ModelCall"], Completion]) -> Completion:
        """Have `client` make the call. A failure ends the question."""
        try:
            return client(self)
        except Failed as error:
            # Chart review and the browser are optional, and the analyst's model may not take images.
            raise Refused(error.refusal.cause, str(error), fatal=self.request.role != "vision") from None

    def body(self, max_tokens: int, omit: Collection[str] = ()) -> dict[str, Any]:
        """Return the request's fields, less those in `omit`. No other field ever reaches a model."""
        request = self.request
        cap_field = "max_completion_tokens" if "max_tokens" in omit else "max_tokens"
        fields = {
            "model": self.model,
            "messages": [_message(turn) for turn in request.messages],
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            cap_field: min(max_tokens, self.max_tokens),
        }
        if any(request.stop):
            fields["stop"] = list(filter(None, request.stop))
        if request.json_schema:
            schema = {"name": "reply", "schema": request.json_schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return {name: value for name, value in fields.items() if name not in omit}

    def post(
        self, max_tokens: int, omit: Collection[str], read: BodyReader, cost: Callable[[HttpResponse], Tokens]
    ) -> HttpResponse:
        """Send the call to the operator's model server, and charge what `cost` finds in the response."""
        address, body = chat_address(self._options.base_url), _encode(self.body(max_tokens, omit))
        rule = self._egress.permit("complete", address)
        headers = {"Content-Type": "application/json", **self._authorization(rule)}
        self._charge(Tokens())
        request = HttpRequest("POST", address, REPLY_SECONDS, 32 * MB, headers, body, read)
        return self._egress.send(rule, request, lambda response: self._charge(cost(response)))

    def run_locally(self, body: dict[str, Any], generate: Callable[[], Completion]) -> Completion:
        """Log a call to a model on this machine like any other, and pause the question's clock for it."""
        logs = self._egress.logs
        line = logs.request("complete", "", "local-model", len(_encode(body)), {"body": body})
        self._charge(Tokens())
        try:
            reply = self._egress.with_clock_paused(generate)
        except Failed as error:
            logs.response(line, error=str(error))
            raise
        logs.response(line, bytes=len(reply.text.encode()), tokens=self._charge(reply))
        return reply

    def _charge(self, cost: Tokens | Completion) -> int:
        """Charge tokens to the agent and return their sum. The call counts once, however often it is tried."""
        spent = {"input_tokens": cost.input_tokens, "output_tokens": cost.output_tokens}
        self._egress.budget.charge(self.request.agent, model_calls=int(not self._counted), **spent)
        self._counted = True
        return sum(spent.values())

    def _authorization(self, rule: Rule) -> dict[str, str]:
        """Return the header for the key that `rule` names. No key goes with any other rule."""
        if rule.credential is None:
            return {}
        key = {"HF_TOKEN": self._options.hf_token, "QUILL_API_KEY": self._options.api_key}[rule.credential]
        if not key:
            message = "No Hugging Face token is set. Set HF_TOKEN, or use --base-url or --model local:ID."
            raise Denied(rule.name, message, cause="unavailable", fatal=True)
        return {"Authorization": f"Bearer {key}"}


def _message(turn: ChatTurn) -> dict[str, Any]:
    images = [{"type": "image_url", "image_url": {"url": image}} for image in turn.images]
    content = [{"type": "text", "text": turn.text}, *images] if images else turn.text
    return {"role": turn.role, "content": content}


def _encode(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode()
