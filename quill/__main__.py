"""The sandbox's entry point: `python -m quill`, with the channel on stdin and stdout."""

import os

from quill.contract.linux import adopt_orphans, hide_memory
from quill.start_up import collect_seldom, importing, no_plugins


def main() -> None:
    no_plugins()
    with importing():
        # Imported before the fork, the messages serve both processes.
        from quill.kernel import messages, spawn  # noqa: F401

    adopt_orphans()
    spawn.fork_first_kernel()
    collect_seldom()
    hide_memory()
    # The channel moves to descriptors that no child inherits, and a stray print can't garble it.
    reading, writing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    # Imported after the fork, so that the kernel starts on its own imports meanwhile.
    from quill.channel import Channel
    from quill.serve import serve

    serve(Channel(reading, writing))


if __name__ == "__main__":
    main()
