"""The researcher that sees pages as a person does, and hands its task over if it fails."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from smolagents import ChatMessage, MessageRole, Model

from quill.agent.model import ModelUnavailableError
from quill.team.web.researcher import GaveUpError, Researcher
from quill.workspace import Workspace

if TYPE_CHECKING:
    from quill.team.web.tab import Tab


class Browser(Researcher):
    NAME = "vision_browser"
    DESCRIPTION = "like web_researcher but slower, for pages that need JavaScript, clicks or a look"
    STEPS = 15
    REPEATABLE = ("click", "type_text", "scroll", "open_page")

    def __init__(self, workspace: Workspace, model: Model, fallback: Researcher) -> None:
        self._fallback = fallback
        self._open = ExitStack()
        self._opened: Tab | None = None
        super().__init__(workspace, model)

    def __call__(self, task: str) -> str:
        """Chromium lasts for one task, so that its memory is free for the analysis."""
        try:
            with self._open:
                return self._research(task)
        except (GaveUpError, ModelUnavailableError) as why:
            self._workspace.caveats.append(f"The browser failed, so the text researcher took over. {why}")
        finally:
            self._opened = None
        return self._fallback(task)

    def _actions(self) -> Mapping[str, Callable[..., str]]:
        def type_text(text: str, field: str = "") -> str:
            return self._tab().type_text(text, field)

        def scroll(direction: str = "down") -> str:
            return self._tab().scroll(direction)

        return {
            "open_page": lambda url: self._tab().open(url),
            "click": lambda text: self._tab().click(text),
            "type_text": type_text,
            "scroll": scroll,
        }

    def _tab(self) -> "Tab":
        if self._opened is None:
            try:
                from quill.team.web.tab import open_tab
            except ModuleNotFoundError as error:
                raise GaveUpError(f"{error.name} is not installed; it is in the browser image.") from None
            self._opened = self._open.enter_context(open_tab(self._outing))
        return self._opened

    def write_memory_to_messages(self, summary_mode: bool = False) -> list[ChatMessage]:
        """Only the latest screenshot is sent."""
        messages = super().write_memory_to_messages()
        if self._opened and (screenshot := self._opened.screenshot):
            messages.append(ChatMessage(MessageRole.USER, [{"type": "image", "image": screenshot}]))
        return messages
