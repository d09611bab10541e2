"""Answers the gateway's calls with a `local:` model, which is loaded once for the whole process."""

from collections.abc import Callable

from launcher.local_model.errors import LocalModelError
from launcher.local_model.model import LocalModel
from launcher.providers.replies import visible_text
from policy.errors import Failed
from policy.models import ModelCall
from policy.options import LOCAL_PREFIX
from quill.contract.requests import Completion

REPLY_TOKENS = 1024

_models: dict[str, LocalModel] = {}


def complete(call: ModelCall, notify: Callable[[str], None]) -> Completion:
    model = _models.setdefault(call.model, LocalModel(call.model.removeprefix(LOCAL_PREFIX), notify))

    def generate() -> Completion:
        try:
            return model.complete(call.request, min(call.max_tokens, REPLY_TOKENS), call.cancelled)
        except LocalModelError as error:
            raise Failed(str(error)) from None

    reply = call.run_locally(call.body(REPLY_TOKENS, ("stream", "stream_options")), generate)
    return reply.model_copy(update={"text": visible_text(reply.text, call.request.stop)})
