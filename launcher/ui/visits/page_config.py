"""What the operator set for every visitor."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from launcher.boundary import inputs
from launcher.config.options import Options
from launcher.config.rules import rules_in_force
from launcher.config.settings import Settings, resolve
from launcher.errors import UnavailableError
from launcher.image.capacity import sandboxes_that_fit
from launcher.providers.throttle import Throttle
from launcher.ui.visits.slots import Slots
from quill.contract.report import Report


@dataclass(frozen=True)
class PageConfig:
    options: Options = field(repr=False)
    """For `Sandbox`."""
    settings: Settings
    offered: inputs.Inputs
    """What a visitor can use without uploading: --data, or else the sample."""
    sandboxes: int
    upload_megabytes: int
    idle_minutes: float
    no_model: str | None
    """Why no question can be answered. The page still shows how files are read."""
    slots: Slots
    throttle: Throttle = field(default_factory=Throttle)
    """The visitors share one key, so they back off together."""

    @property
    def keeps_runs(self) -> bool:
        """Whether visitors' run folders outlast their visits."""
        return "out" in self.options

    @property
    def always_blind(self) -> bool:
        return self.settings.gateway.blind

    def locations(self, kind: inputs.Kind) -> list[Path]:
        """Return --data or --docs as a report records them."""
        return [path.absolute() for path in (self.settings.data if kind == "data" else self.settings.docs)]

    def offers(self, report: Report) -> bool:
        """Tell whether a stored answer is about the offered data, as it was then."""
        if report.sample or self.offered.sample:
            return report.sample and self.offered.sample
        paths = [Path(path) for path in report.locations.get("data", [])]
        then = {file.name for file in report.inputs if file.kind == "data"}
        same_names = then == {file.name for file in self.offered.of_kind("data")}
        # A database or a pipe is copied to a new place at each start.
        return paths == self.locations("data") or (
            same_names and bool(paths) and not any(map(os.path.exists, paths))
        )

    @classmethod
    def of(cls, options: Options, sandboxes: int | None, upload_megabytes: int, idle_minutes: float) -> Self:
        """Check the operator's options.

        Bad options are the operator's to mend, so they are raised here and not shown to a visitor.
        """
        settings = resolve(options, can_ask=True)
        rules_in_force(settings.gateway)
        no_model = None
        try:
            settings.check_model()
        except UnavailableError as error:
            no_model = str(error)
        offered = inputs.gather(settings.data, settings.docs, settings.out)
        count = sandboxes or sandboxes_that_fit(settings.backend, settings.limits)
        return cls(options, settings, offered, count, upload_megabytes, idle_minutes, no_model, Slots(count))
