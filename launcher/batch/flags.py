"""The options that `batch` and `eval` share."""

import argparse

MOST_JOBS = 256


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)


def _jobs(text: str) -> int:
    if positive(text) > MOST_JOBS:
        raise argparse.ArgumentTypeError(f"must be at most {MOST_JOBS}")
    return int(text)


def add_runner_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=_jobs, default=2, metavar="N", help="sandboxes at once (default: 2)")
    parser.add_argument("--budget", type=positive, metavar="TOKENS", help="for all the questions together")
    parser.add_argument("--restart", action="store_true", help="start again instead of resuming")
