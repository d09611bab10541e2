"""Start a sandbox and have it load the data."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from launcher import assets, backends
from launcher.backends.box import DidNotStartError, Order
from launcher.channel.link import BrokenError, Link, after
from launcher.config.settings import Settings
from launcher.errors import QuillError, UnavailableError, UsageError
from launcher.events import Event, Watcher
from launcher.inputs import Inputs, Kind
from launcher.render.text import one_line
from quill.contract.limits import MB
from quill.contract.messages import Progress, Ready, Start
from quill.contract.tables import DataProfile, InputFile

_RETRIES = 2
_START_SECONDS = 120
_LOAD_CPU_SECONDS_PER_MB = 1


def order_for(settings: Settings, inputs: Inputs, watch: Watcher) -> Order:
    return Order(
        inputs=inputs,
        limits=settings.limits,
        notify=lambda text: watch(Event("status", one_line(text))),
        image=settings.image,
        target=settings.target,
        runtime=settings.runtime,
        secret=settings.secret_files,
        guarded=(str(settings.out),) if settings.out.is_mount() or not assets.IN_IMAGE else (),
        variables=settings.variables,
    )


@contextmanager
def started(
    settings: Settings,
    inputs: Inputs,
    watch: Watcher,
    *,
    team: bool,
    head: int = 3,
    cancelled: Callable[[], bool] = lambda: False,
    meanwhile: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Link, DataProfile]]:
    """`team` says whether a question will be asked. `meanwhile` runs here while the sandbox loads."""
    order = order_for(settings, inputs, watch)
    inputs.check_unchanged()
    with ExitStack() as stack:
        for retries_left in range(_RETRIES, -1, -1):
            try:
                box = stack.enter_context(backends.start(settings.backend, order))
                break
            except DidNotStartError:
                if not retries_left:
                    raise

        def files(kind: Kind) -> list[InputFile]:
            return [
                InputFile(name=f.name, path=box.path_of(f), scanned=f.scanned) for f in inputs.of_kind(kind)
            ]

        link = Link(box)
        start = Start(
            data=files("data"),
            docs=files("docs"),
            outputs=box.outputs,
            scratch=box.scratch,
            scratch_bytes=order.scratch_bytes,
            limits=settings.limits,
            read_options=settings.read_options,
            head=head,
            team=settings.team if team else None,
        )
        cpu_seconds = inputs.unpacked_bytes / MB * _LOAD_CPU_SECONDS_PER_MB
        allowed = _START_SECONDS + cpu_seconds / min(start.limits.cpus, 1)
        late = after(allowed)
        with link.deadline(lambda: late() or cancelled()):
            link.send(start)
            meanwhile()
            try:
                profile = _loaded(link, order)
            except BrokenError as error:
                if cancelled():
                    raise QuillError("Stopped while the data was loading.") from None
                slow = f"The sandbox had not loaded the data after {allowed:.0f} s. Try more --cpus."
                raise UnavailableError(slow if late() else str(error)) from None
        inputs.check_unchanged()
        yield link, profile.model_copy(update={"skipped": [*profile.skipped, *inputs.skipped]})


def require_tables(profile: DataProfile) -> None:
    """An answer from some of the files would pass for one from all of them."""
    if profile.errors or not profile.tables:
        lines = [one_line(fault.message) for fault in (profile.errors or profile.skipped)[:10]]
        advice = "Mend it, or leave it out." if profile.tables else "No table was read."
        raise UsageError("\n".join([*lines, advice]))


def _loaded(link: Link, order: Order) -> DataProfile:
    for message in link.messages():
        if isinstance(message, Ready):
            return message.profile
        if not isinstance(message, Progress):
            break
        order.notify(message.text[:500])
    raise link.out_of_turn()
