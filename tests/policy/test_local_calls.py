"""The gateway's side of a `local:` model. Only the model's words are scripted."""

import pytest

from launcher.local_model.errors import LocalModelError
from launcher.providers import gateway, local
from policy.options import Budgets
from quill.contract.requests import Completion


@pytest.fixture
def loaded(monkeypatch):
    loaded = []

    class LocalModel:
        def __init__(self, model_id, progress):
            self.model_id = model_id

        def complete(self, request, max_tokens, cancelled):
            if self.model_id == "missing":
                raise LocalModelError("There is no such model.")
            if self not in loaded:
                loaded.append(self)
            return Completion(text=f"<think>Hm</think>{max_tokens} END", input_tokens=30, output_tokens=3)

    monkeypatch.setattr(local, "LocalModel", LocalModel)
    monkeypatch.setattr(local, "_models", {})
    monkeypatch.setattr(gateway, "require", lambda extra: None)
    return loaded


def test_a_local_model_is_loaded_once_and_is_logged_budgeted_and_with_clock_paused(start, loaded):
    options = {"models": {"analyst": "local:org/small"}, "budgets": Budgets(model_calls=1)}
    for run in (start(**options), start(**options)):
        assert run.complete("Hi", stop=[" END"]).text == "1024"
        assert run.complete().cause == "budget"
    assert [model.model_id for model in loaded] == ["org/small"]
    assert run.verdicts[0] == ("allow", "local-model") and run.looked_up == []
    assert run.log("transcript")[0]["body"]["messages"] == [{"role": "user", "content": "Hi"}]
    assert run.question.usage.input_tokens == 30 and run.question.paused_seconds > 0


def test_a_local_model_that_cannot_load_ends_the_question(start, loaded):
    refusal = start(models={"analyst": "local:missing"}).complete()
    assert (refusal.cause, refusal.fatal, refusal.message) == ("unavailable", True, "There is no such model.")
