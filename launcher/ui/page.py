"""The Gradio app: its components, and how they are kept up to date.

Every event is one short request that carries the visitor's cookie, and a timer fetches the progress. Gradio's
streams would be keyed by a hash in the address, and a few tabs of them use up a browser's six connections.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, Literal

import gradio as gr

from launcher.errors import QuillError
from launcher.ui import actions, view
from launcher.ui.routes import caller_of
from launcher.ui.visits.visitors import Caller, Visitors

_BUSY_SECONDS, _IDLE_SECONDS = 0.2, 3
Updates = dict[Any, Any]
_Mode = Literal["once", "multiple"]


class Page:
    def __init__(self, visitors: Visitors) -> None:
        self._visitors, self._config = visitors, visitors.config
        with gr.Blocks(title="Quill", analytics_enabled=False, fill_width=True) as self.blocks:
            self._lay_out()
            self._listen()
        # Knowing that it is on a Space, Gradio would load a header and a status from the Hub.
        self.blocks.space_id = None

    def _lay_out(self) -> None:
        self._ticket, self._seen, self._seen_past = (gr.Textbox(visible=False) for _ in range(3))
        self._timer = gr.Timer(_IDLE_SECONDS)
        with gr.Row(elem_id="quill"):
            with gr.Column(elem_id="side"):
                self._drop = _panel(
                    "drop", view.drop_zone(self._config), "quill.takeFiles(element, trigger, props)"
                )
                self._files = _panel("files", view.files(self._config, None))
            with gr.Column(elem_id="talk"):
                self._past = _panel("past", "")
                self._live = _panel("live", view.live(self._config, None, [], 0, ""))
                with gr.Column(elem_id="dock"):
                    self._notice = _panel("notice", "")
                    with gr.Row(elem_id="composer"):
                        self._question = gr.Textbox(
                            label="Question",
                            placeholder="Ask about your data",
                            container=False,
                            max_lines=8,
                            elem_id="question",
                        )
                        self._ask = gr.Button("Ask", variant="primary", scale=0, elem_id="ask")
                        self._stop = gr.Button("Stop", variant="stop", scale=0, elem_id="stop", visible=False)

    def _listen(self) -> None:
        self._on([self.blocks.load], self._refresh)
        self._on([self._timer.tick], self._refresh)
        self._act_on([self._drop.upload], actions.uploaded)
        self._act_on([self._files.click, self._live.click], actions.clicked, mode="multiple")
        self._act_on([self._ask.click, self._question.submit], actions.ask, self._question)
        self._act_on([self._stop.click], actions.stop)

    def _on(
        self, triggers: list[Any], handler: Callable[..., Updates], *fields: gr.Textbox, mode: _Mode = "once"
    ) -> None:
        state = [self._seen, self._seen_past]
        shown = [self._timer, self._files, self._past, self._live, self._notice, self._ask, self._stop]
        gr.on(
            triggers,
            handler,
            [self._ticket, *state, *fields],
            [*state, *shown, *fields],
            js="(_, ...rest) => [quill.ticket, ...rest]",
            queue=False,
            show_progress="hidden",
            api_visibility="private",
            trigger_mode=mode,
        )

    def _act_on(
        self, triggers: list[Any], action: Callable[..., None], *fields: gr.Textbox, mode: _Mode = "once"
    ) -> None:
        """The action gets what is typed in `fields`, which are emptied if it succeeds."""

        def act(
            request: gr.Request, event: gr.EventData, ticket: str, seen: str, seen_past: str, *typed: str
        ) -> Updates:
            caller = None
            try:
                action(self._visitors, caller := _caller(request, ticket), event, *typed)
                updates: Updates = dict.fromkeys([self._notice, *fields], "")
            except QuillError as error:
                updates = {self._notice: view.notice(str(error))}
            return updates | (self._show(caller, seen, seen_past) if caller else {})

        self._on(triggers, act, *fields, mode=mode)

    def _refresh(self, request: gr.Request, ticket: str, seen: str, seen_past: str) -> Updates:
        try:
            caller = _caller(request, ticket)
        except QuillError as error:
            return {self._notice: view.notice(str(error))}
        updates = self._show(caller, seen, seen_past)
        if seen and not self._visitors.find(caller):
            ended = f"This visit ended, as one does after {self._config.idle_minutes:g} idle minutes."
            updates[self._notice] = view.notice(f"{ended} Its files and reports were removed.")
        return updates

    def _show(self, caller: Caller, seen: str, seen_past: str) -> Updates:
        """Each version travels with its HTML, so a reply that arrives late is put right by the next tick."""
        visitor = self._visitors.find(caller)
        now = visitor.version if visitor else ""
        entries = list(visitor.entries) if visitor else []
        past = list(takewhile(lambda entry: entry.done, entries))
        last = past[-1].id if past else ""
        if (now, last) == (seen or "", seen_past or ""):
            return {self._seen: gr.skip()}
        asking = bool(visitor and visitor.turn)
        updates: Updates = {
            self._seen: now,
            self._timer: gr.Timer(_BUSY_SECONDS if visitor and visitor.busy else _IDLE_SECONDS),
            self._files: view.files(self._config, visitor),
            self._live: view.live(self._config, visitor, entries, len(past), caller.tab),
            self._ask: gr.Button(visible=not asking),
            self._stop: gr.Button(visible=asking),
        }
        # What is finished never changes and may be long, so it is not sent with each tick of the clock.
        if last != (seen_past or ""):
            updates |= {self._seen_past: last, self._past: view.past(past, caller.tab)}
        return updates


def _caller(request: gr.Request, ticket: str) -> Caller:
    assert request.request
    return caller_of(request.request, ticket)


def _panel(name: str, html: str, script: str = "quill.show(element, trigger, props, watch)") -> gr.HTML:
    """Gradio's own redraw would close what a reader has opened, so `page.js` draws the value."""
    return gr.HTML(
        html,
        html_template='<div class="parts"></div>',
        js_on_load=script,
        apply_default_css=False,
        elem_id=name,
    )
