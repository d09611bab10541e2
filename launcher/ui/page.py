"""The Gradio app: its components, and what each event does.

Every event is one short request that carries the visitor's cookie, and a timer fetches the progress. Gradio's
streams would be keyed by a hash in the address, and a few tabs of them use up a browser's six connections.
"""

from collections.abc import Callable
from typing import Any

import gradio as gr

from launcher.errors import QuillError, UsageError
from launcher.ui import view
from launcher.ui.routes import caller_of
from launcher.ui.visitor import NO_DATA, Visitor
from launcher.ui.visitors import Caller, Visitors

_BUSY_SECONDS, _IDLE_SECONDS = 0.2, 3
Updates = dict[Any, Any]


class Page:
    def __init__(self, visitors: Visitors) -> None:
        self._visitors, self._terms = visitors, visitors.terms
        with gr.Blocks(title="Quill", analytics_enabled=False, fill_width=True) as self.blocks:
            self._lay_out()
            self._listen()
        # Knowing that it is on a Space, Gradio would load a header and a status from the Hub.
        self.blocks.space_id = None

    def _lay_out(self) -> None:
        self._ticket, self._seen = gr.Textbox(visible=False), gr.Textbox(visible=False)
        self._timer = gr.Timer(_IDLE_SECONDS)
        with gr.Row(elem_id="quill"):
            with gr.Column(elem_id="side"):
                self._drop = _panel(
                    "drop", view.drop_zone(self._terms), "quill.takeFiles(element, trigger, props)"
                )
                self._files = _panel("files", view.files(self._terms, None))
            with gr.Column(elem_id="talk"):
                self._timeline = _panel("timeline", view.timeline(self._terms, None, ""))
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
        state = [self._ticket, self._seen]
        shown = [self._seen, self._timer, self._files, self._timeline, self._notice, self._ask, self._stop]

        def on(triggers: list[Any], handler: Callable[..., Updates], *fields: gr.Textbox) -> None:
            gr.on(
                triggers,
                handler,
                [*state, *fields],
                [*shown, *fields],
                js="(_, ...rest) => [quill.ticket, ...rest]",
                queue=False,
                show_progress="hidden",
                api_visibility="private",
                trigger_mode="multiple" if handler == self.clicked else "once",
            )

        on([self.blocks.load], self.refresh)
        on([self._timer.tick], self.refresh)
        on([self._drop.upload], self.uploaded)
        on([self._files.click, self._timeline.click], self.clicked)
        on([self._ask.click, self._question.submit], self.ask, self._question)
        on([self._stop.click], self.stop)

    def refresh(self, ticket: str, seen: str, request: gr.Request) -> Updates:
        try:
            caller = _caller(request, ticket)
        except QuillError as error:
            return {self._notice: view.notice([str(error)])}
        updates = self._show(caller, seen)
        if seen and not self._visitors.find(caller):
            ended = f"This visit ended, as one does after {self._terms.idle_minutes:g} idle minutes."
            updates[self._notice] = view.notice([f"{ended} Its files and reports were removed."])
        return updates

    def uploaded(self, ticket: str, seen: str, request: gr.Request, event: gr.EventData) -> Updates:
        def read(caller: Caller) -> None:
            if event.taken:
                self._present(caller).read()
            if event.refusals:
                raise UsageError("\n".join(map(str, event.refusals)))

        return self._act(ticket, seen, request, read)

    def clicked(self, ticket: str, seen: str, request: gr.Request, event: gr.EventData) -> Updates:
        def do(caller: Caller) -> None:
            match event.action:
                case "offered":
                    self._visitors.seat(caller).use_offered()
                case "remove":
                    self._present(caller).remove(str(event.value))
                case "allow" | "refuse":
                    self._present(caller).decide(str(event.value), allowed=event.action == "allow")
                case "ask":
                    self._present(caller).ask(str(event.value))
                case "dismiss":
                    self._visitors.dismiss(caller)

        return self._act(ticket, seen, request, do)

    def ask(self, ticket: str, seen: str, question: str, request: gr.Request) -> Updates:
        cleared: Updates = {}

        def send(caller: Caller) -> None:
            if not (question or "").strip():
                raise UsageError("Type a question first.")
            self._present(caller).ask(question)
            cleared[self._question] = ""

        return self._act(ticket, seen, request, send) | cleared

    def stop(self, ticket: str, seen: str, request: gr.Request) -> Updates:
        return self._act(ticket, seen, request, lambda caller: self._present(caller).stop())

    def _present(self, caller: Caller) -> Visitor:
        if visitor := self._visitors.find(caller):
            return visitor
        raise UsageError(NO_DATA)

    def _act(self, ticket: str, seen: str, request: gr.Request, action: Callable[[Caller], None]) -> Updates:
        caller, messages = None, []
        try:
            action(caller := _caller(request, ticket))
        except QuillError as error:
            messages = [str(error)]
        return (self._show(caller, seen) if caller else {}) | {self._notice: view.notice(messages)}

    def _show(self, caller: Caller, seen: str) -> Updates:
        """`seen` travels with the HTML, so a reply that arrives late is put right by the next tick."""
        visitor = self._visitors.find(caller)
        now = visitor.version if visitor else ""
        if now == (seen or ""):
            return {self._seen: gr.skip()}
        asking = bool(visitor and visitor.turn)
        return {
            self._seen: now,
            self._timer: gr.Timer(_BUSY_SECONDS if visitor and visitor.busy else _IDLE_SECONDS),
            self._files: view.files(self._terms, visitor),
            self._timeline: view.timeline(self._terms, visitor, caller.tab),
            self._ask: gr.Button(visible=not asking),
            self._stop: gr.Button(visible=asking),
        }


def _caller(request: gr.Request, ticket: str) -> Caller:
    assert request.request
    return caller_of(request.request, ticket)


def _panel(name: str, html: str, script: str = "quill.show(element, trigger, props, watch)") -> gr.HTML:
    """Gradio's own redraw would close what a reader has opened, so `page.js` draws the value."""
    return gr.HTML(
        html, html_template="<div></div>", js_on_load=script, apply_default_css=False, elem_id=name
    )
