"""What a caller can reach: the files that `--data` names, one conversation about them, and their stored answers."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from launcher.boundary.inputs import Inputs, gather
from launcher.boundary.person import OnQuestion
from launcher.boundary.text import one_line
from launcher.config.blind import policy_requiring_blind
from launcher.config.options import Options
from launcher.config.settings import resolve
from launcher.errors import QuillError, UsageError
from launcher.events import Event, EventHandler, ignore
from launcher.mcp.schemas import AskArguments
from launcher.runs import history, store
from launcher.sandbox import Sandbox
from quill.contract.report import Report


class Project:
    """Takes one call at a time. Only `stop` may be called from another thread."""

    def __init__(self, options: Options) -> None:
        self.on_event: EventHandler = ignore
        self.on_question: OnQuestion | None = None
        self._options, self._settings = options, resolve(options)
        self.withholds = bool(policy_requiring_blind(options))
        """The caller is a model too, so under a policy that requires blind mode it gets no answer's text."""
        self._served = self._gather()
        self._chosen: list[Path] = []
        self._sandbox = self._new_sandbox([])

    def warm_up(self) -> None:
        """Load the data before the first call, which meets and reports any fault again."""
        with suppress(QuillError):
            self._sandbox.prepare()

    def stop(self) -> None:
        self._sandbox.stop()

    def close(self) -> None:
        self._sandbox.close()

    def describe(self, data: str | Sequence[str]) -> str:
        self._notice_changes()
        chosen = self._within_data(data)
        # A sandbox that has run code could put any value into its description.
        tainted = self._sandbox.settings.gateway.blind and self._sandbox.turns
        with self._faults_withheld():
            if chosen == self._chosen and not tainted:
                return self._sandbox.description()
            with self._new_sandbox(chosen) as other:
                return other.description()

    def ask(self, arguments: AskArguments) -> Report:
        self._notice_changes()
        chosen = self._within_data(arguments.data)
        if arguments.resume:
            last = self.report(arguments.resume)
            chosen = chosen or self._within_data(last.locations.get("data", []))
            self._switch_to(chosen, resume=last.run_dir)
        elif (self._sandbox.turns and not arguments.follow_up) or (
            chosen != self._chosen and (arguments.data or not arguments.follow_up)
        ):
            self._switch_to(chosen)
        self._sandbox.on_question = self.on_question
        with self._faults_withheld():
            return self._sandbox.ask(arguments.question)

    def report(self, run_dir: str) -> Report:
        """Return a stored answer. The output folder may hold answers about other data, which are not given."""
        out = self._settings.out.resolve()
        if not run_dir:
            runs = self._sandbox.turns[::-1] or history.past_runs(out)
            if latest := next(filter(self._is_served, runs), None):
                return history.current(latest)
            raise UsageError("There is no answer about this data yet. Call `ask` first.")
        folder = Path(os.path.realpath(out / run_dir))
        if not (folder.is_relative_to(out) and self._is_served(report := store.load_report(folder))):
            raise UsageError(f"{run_dir} is refused: it is no answer about the files that --data names.")
        return report

    @contextmanager
    def _faults_withheld(self) -> Iterator[None]:
        """An error can quote the sandbox."""
        try:
            yield
        except QuillError as error:
            if not self.withholds:
                raise
            print(one_line(str(error)), file=sys.stderr)
            raise QuillError(
                "The call failed. The policy requires blind mode, so the reason is only in this server's log."
            ) from None

    def _is_served(self, report: Report) -> bool:
        """An answer can repeat the earlier turns of its conversation, and a replay the findings that it redoes."""
        if any(report.turn == turn.turn for turn in self._sandbox.turns):
            return True
        served, turns = {str(file.path) for file in self._served.files}, history.turns_to(report)
        read = {file.path for turn in turns for file in turn.inputs}
        return read <= served and len(turns) > len(report.earlier_turns) and not report.earlier_findings

    def _within_data(self, data: str | Sequence[str]) -> list[Path]:
        """Resolve the caller's paths. An empty list stands for all of the data."""
        named = [path.resolve() for path in self._settings.data]
        served = [file.path for file in self._served.files if file.kind == "data"]
        folders = [Path(folder).resolve() for folder in self._served.folders]
        bases = [*folders, *dict.fromkeys(path.parent for path in named or served), Path.cwd()]

        def is_served(path: Path) -> bool:
            # A private file in a served folder was left out, and naming it must not bring it in.
            return path in served or (
                any(map(path.is_relative_to, folders)) and any(file.is_relative_to(path) for file in served)
            )

        chosen = set()
        for given in [data] if isinstance(data, str) else data:
            if not (
                path := next(filter(is_served, (Path(os.path.realpath(b / given)) for b in bases)), None)
            ):
                raise UsageError(f"{given} is refused: it is not among the files that --data names.")
            chosen.add(path)
        return [] if chosen == set(named) else sorted(chosen)

    def _notice_changes(self) -> None:
        """A server runs for days. If the files have changed, the next question loads them again."""
        before, self._served = self._served, self._gather()
        try:
            before.check_unchanged()
            changed = before.files != self._served.files
        except UsageError:
            changed = True
        if changed:
            self._sandbox.close()

    def _gather(self) -> Inputs:
        return gather(self._settings.data, self._settings.docs, self._settings.out)

    def _switch_to(self, chosen: list[Path], resume: str | None = None) -> None:
        new = self._new_sandbox(chosen, resume)
        self._sandbox.close()
        self._sandbox, self._chosen = new, chosen

    def _new_sandbox(self, chosen: list[Path], resume: str | None = None) -> Sandbox:
        options = cast(Options, {**self._options, "data": chosen or self._options.get("data")})
        return Sandbox(on_event=self._forward, resume=resume, visitor=True, **options)

    def _forward(self, event: Event) -> None:
        if not self.withholds:
            self.on_event(event)
        elif event.kind == "thinking":
            self.on_event(Event("thinking"))
