"""One person's conversations, uploads and notes."""

import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

from launcher.errors import UsageError
from launcher.runs import history, notes
from launcher.ui.visits.conversation import Conversation
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.sources import Sources
from launcher.ui.visits.timeline import address_of, new_id
from launcher.ui.visits.uploads import Uploads
from quill.contract.report import Report


class Visitor:
    """One person's state on the page.

    Nothing is written until a file is added or a question asked. Any thread may call these.
    """

    def __init__(self, config: PageConfig, temporary: Path | None) -> None:
        """The owner's work is kept in the output folder, and anyone else's below `temporary`."""
        self.id, self.config, self.is_owner = new_id(), config, temporary is None
        name, out = f"visitor-{self.id}", config.settings.out
        self._folder = temporary / name if temporary else out.resolve()
        self.out = out if self.is_owner else out / name if config.keeps_runs else self._folder / "runs"
        self.uploads = Uploads(self._folder / "uploads", config.upload_megabytes, shared=not self.is_owner)
        self.draft = self._new_draft(blind=False)
        """The conversation that has no question yet."""
        self._asked: list[Conversation] = []
        self._dropped: list[Conversation] = []
        self._touched = time.monotonic()
        self._lock = threading.RLock()

    @property
    def conversations(self) -> list[Conversation]:
        """Those with a question, the one that was last added to first."""
        once = {conversation.address: conversation for conversation in reversed(self._asked)}
        return sorted(once.values(), key=lambda conversation: conversation.turns[-1].asked, reverse=True)

    @property
    def idle_seconds(self) -> float:
        return min(time.monotonic() - self._touched, *(c.idle_seconds for c in (self.draft, *self._asked)))

    def touch(self) -> None:
        self._touched = time.monotonic()

    def find(self, address: str) -> Conversation | None:
        """Look up one of this person's conversations.

        A page that is behind knows a conversation by one of its earlier answers.
        """
        if not address:
            return self.draft
        exact = (c for c in self._asked if address in (c.address, c.id))
        within = (c for c in self.conversations if address in map(address_of, c.reports))
        return next(exact, None) or next(within, None)

    def report(self, turn_id: str) -> Report | None:
        found = (turn.report for c in self._asked for turn in c.turns if turn.id == turn_id)
        return history.current(report) if (report := next(found, None)) else None

    def read_history(self) -> None:
        """Take up what the output folder holds now, which the command line may have added to."""
        began, uploads = time.monotonic(), self.uploads.files
        stored = {address_of(turns[-1]): turns for turns in history.conversations(self.out)}
        with self._lock:
            # A restart must not turn blind mode off for the next conversation.
            if not self._asked and any(turns[-1].blind for turns in list(stored.values())[:1]):
                self.set_blind(self.draft, True)
            for old in list(self._asked):
                if old.reports and old.address not in stored and not old.busy and old.touched < began:
                    self._asked.remove(old)
                    self._drop(old)
            known = {address_of(report) for c in self._asked for report in c.reports}
            self._asked += [
                Conversation(self.config, self.out, Sources.recorded(turns[-1], self.config, uploads), turns)
                for address, turns in stored.items()
                if address not in known
            ]

    def ask(self, conversation: Conversation, question: str) -> None:
        with self._lock:
            conversation.ask(question)
            if conversation is self.draft:
                self._asked.append(conversation)
                self.draft = self._new_draft(conversation.sources.blind)

    def begin(self, sources: Sources) -> Conversation:
        """Make the draft one about these files, and load them."""
        with self._lock:
            if sources != self.draft.sources:
                self._drop(self.draft)
                self.draft = Conversation(self.config, self.out, sources)
            self.draft.start()
            return self.draft

    def add(self, conversation: Conversation, upload_ids: list[str]) -> Conversation:
        sources = conversation.sources
        for upload_id in upload_ids:
            sources = sources.with_upload(self.uploads.find(upload_id), self.config.upload_megabytes)
        return self.begin(sources)

    def remove(self, conversation: Conversation, upload_id: str) -> Conversation:
        """The file is deleted too, unless an answer rests on it."""
        with self._lock:
            if not any(c.reports or c.turn for c in self._using(upload_id)):
                self.delete(upload_id)
            return self.begin(conversation.sources.without(upload_id))

    def delete(self, upload_id: str) -> None:
        with self._lock:
            self.begin(self.draft.sources.without(upload_id))
            for conversation in self._using(upload_id):
                conversation.rest()
            for file in self.uploads.files:
                if file.id == upload_id:
                    self.uploads.delete(file)

    def set_blind(self, conversation: Conversation, blind: bool) -> Conversation:
        return self.begin(replace(conversation.sources, blind=blind))

    def remember(self, text: str) -> None:
        with self._lock:
            notes.add_note(self.out, text)

    def replace_notes(self, was: str, text: str) -> None:
        with self._lock:
            if notes.read_notes(self.out) != was:
                raise UsageError("The notes were changed elsewhere. Copy your text, and open them again.")
            notes.write_notes(self.out, text)

    def rest_idle(self, seconds: float) -> None:
        for conversation in (self.draft, *self._asked):
            if conversation.idle_seconds > seconds:
                conversation.stop()
                conversation.rest()

    def close(self) -> None:
        """Wait until every sandbox is gone, and remove a visitor's files."""
        with self._lock:
            conversations = [self.draft, *self._asked, *self._dropped]
            for conversation in conversations:
                conversation.close()
            for conversation in conversations:
                conversation.join()
        if not self.is_owner:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _using(self, upload_id: str) -> list[Conversation]:
        return [c for c in self._asked if any(file.id == upload_id for file in c.sources.uploads)]

    def _new_draft(self, blind: bool) -> Conversation:
        """The owner named --data in order to ask about it."""
        offered = self.is_owner and not self.config.offered.sample
        return Conversation(self.config, self.out, Sources(offered=offered, blind=blind))

    def _drop(self, conversation: Conversation) -> None:
        conversation.close()
        self._dropped = [*(c for c in self._dropped if c.busy), conversation]
