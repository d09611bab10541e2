"""The browser researcher: a sub-agent that drives Chromium, and hands its task to the text researcher if it fails."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from quill.agent.model import ChatModel, ModelUnavailableError, user
from quill.channel import Channel
from quill.contract.requests import ChatTurn
from quill.team.web.researcher import GaveUpError, Researcher
from quill.workspace import Deadline, QuestionLog, Sources

if TYPE_CHECKING:
    from quill.team.web.tab import Tab


class Browser(Researcher):
    name = "vision_browser"
    description = (
        "like web_researcher but slower, for pages that need JavaScript, clicks or a look; print the result"
    )
    max_steps = 15
    repeatable = ("click", "type_text", "scroll", "open_page")

    def __init__(
        self,
        model: ChatModel,
        channel: Channel,
        sources: Sources,
        log: QuestionLog,
        deadline: Deadline,
        fallback: Researcher,
    ) -> None:
        super().__init__(model, channel, sources, log, deadline)
        self._fallback = fallback
        self._chromium = ExitStack()
        self._open_tab: Tab | None = None

    def __call__(self, task: str) -> str:
        """Carry out a task. Chromium is closed afterwards, so that its memory is free for the analysis."""
        try:
            with self._chromium:
                return self._research(task)
        except (GaveUpError, ModelUnavailableError) as why:
            self._log.caveats.append(f"The browser failed, so the text researcher took over. {why}")
        finally:
            self._open_tab = None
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
        """Return the task's tab, starting Chromium on first use."""
        if self._open_tab is None:
            try:
                from quill.team.web.tab import open_tab  # Playwright is an optional extra.
            except ModuleNotFoundError as error:
                raise GaveUpError(f"{error.name} is not installed; it is in the browser image.") from None
            self._open_tab = self._chromium.enter_context(open_tab(self._task))
        return self._open_tab

    def _messages(self) -> list[ChatTurn]:
        """Write the next prompt, with the latest screenshot only."""
        screenshot = self._open_tab and self._open_tab.screenshot
        return [*super()._messages(), *([user("", [screenshot])] if screenshot else [])]
