"""What following a step finds: what it printed, drew and answered, and how it steered its computations."""

import ast

from quill.checks.figures import Pool
from quill.checks.watch.events import Events
from quill.checks.watch.flow.literals import assumed, own_figures
from quill.checks.watch.flow.origin import NOTHING, Origin, combined
from quill.checks.watch.syntax import called

_COPIED = (
    "A chart's values were copied from earlier output, so other data won't change it. Plot the variable."
)
_X_THEN_Y = frozenset({"bar", "barh", "plot", "scatter"})


class Effects:
    """The fields that `Trace` shares are described there."""

    def __init__(self, events: Events, seen: Pool) -> None:
        self.read_data = bool(events.tables or events.tools)
        self.printed = self.charted = NOTHING
        self.plotted = NOTHING
        """The typed values that were drawn in a series of real ones."""
        self.answer: Origin | None = None
        self.settings: set[str] = set()
        self.worked_out: set[float] = set()
        self.warnings: set[str] = set()
        self.typed_chart = False
        self._seen = seen
        self._drawn: list[Origin] = []
        """What is on the open figure."""

    def steer(self, origin: Origin) -> Origin:
        """Note a value that steers a computation, such as a threshold, and give its influence."""
        if not origin.data:
            self.settings |= origin.carried
        return origin.influence

    def is_retyped(self, origin: Origin) -> bool:
        """Whether the value is made only of figures from earlier output, and units such as 100."""
        own = own_figures(origin)
        return any(len(figure.text) > 2 for figure in own) and all(
            figure.value in self.worked_out or self._seen.holds(figure) for figure in own
        )

    def draw(self, call: ast.Call, receiver: Origin, args: list[Origin], keywords: dict[str, Origin]) -> None:
        has_y = called(call) in _X_THEN_Y and len(args) > 1 and not args[1].wording
        drawn = args[1] if has_y else combined([*args, *keywords.values()])
        if not has_y and ("plot" in ast.unparse(call.func).split(".") or not args):  # A table draws itself.
            columns = keywords.get("y", NOTHING).wording
            drawn |= combined(map(receiver.column, columns)) if columns else receiver
        typed = drawn.carried - drawn.wording
        if drawn.data:
            self.plotted |= combined(assumed(Origin(carried=frozenset({text}))) for text in typed if has_y)
        elif self.is_retyped(Origin(carried=typed)):
            drawn = Origin(data=True, mistakes=frozenset({_COPIED}))
        # Beside real data, a typed level or diagonal is fine, but not a typed series.
        elif has_y and args[0] != args[1] and len(own_figures(drawn)) > 1:
            self.typed_chart = True
        self._drawn.append(drawn.influence)

    def save_chart(self) -> None:
        if self._drawn:
            chart = combined(self._drawn)
            self.typed_chart |= not chart.data
            self.charted |= chart
        self._drawn = []
