"""The commands and their arguments. They are apart from the commands' code, so that `--help` imports little."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from launcher.config.options import GROUPS, OPTIONS, Option
from launcher.errors import UsageError

MOST_JOBS = 256

Argument = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Command:
    summary: str
    options: Sequence[str] = ()
    """The names of the options that bear on it, which its help lists."""
    arguments: Sequence[Argument] = ()
    epilog: str | None = None


def positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)


def _positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be more than 0, not {text}")
    return float(text)


def _jobs(text: str) -> int:
    if positive_integer(text) > MOST_JOBS:
        raise argparse.ArgumentTypeError(f"must be at most {MOST_JOBS}")
    return int(text)


def _argument(name: str, help: str | None = None, **settings: Any) -> Argument:
    return name, {"help": help, **settings}


_ALL = list(OPTIONS)
_TO_LOAD_DATA = [*GROUPS["data"], *GROUPS["sandbox"], "memory", "cpus"]
_OF_THE_POLICY = [
    *GROUPS["web"],
    "blind",
    "model",
    "base_url",
    "mcp",
    "max_tokens",
    "max_calls",
    "max_requests",
]
_RUN_DIR = _argument("run_dir", metavar="RUN_DIR", type=Path)
_RUNNER = [
    _argument("--jobs", "sandboxes at once (default: what fits, up to 8)", type=_jobs, metavar="N"),
    _argument("--budget", "for all the questions together", type=positive_integer, metavar="TOKENS"),
    _argument("--restart", "start again instead of resuming", action="store_true"),
]

COMMANDS = {
    "ask": Command("answer one question (the default)", _ALL, [_argument("question", "in quotes")]),
    "chat": Command(
        "follow-up questions in one warm sandbox",
        [name for name in _ALL if name != "fresh"],
        [
            _argument(
                "--resume",
                "take up the conversation that ended with this run (default: the latest)",
                nargs="?",
                const=True,
                metavar="RUN_DIR",
            )
        ],
        "One question a line; `/remember TEXT` adds to OUT/notes.md. With --json, one report a line.",
    ),
    "runs": Command(
        "list and search the past answers",
        ["out"],
        [_argument("words", "only runs whose question or answer has them all", nargs="*", metavar="WORD")],
    ),
    "profile": Command(
        "show how the data is read; no model",
        [*_TO_LOAD_DATA, *GROUPS["privacy"]],
        [
            _argument("paths", "the same as --data", nargs="*", metavar="PATH"),
            _argument("--head", "rows to show (default: 3)", type=int, default=3, metavar="N"),
            _argument("--prompt", "print exactly what the model would first be sent", action="store_true"),
            _argument("--question", "the question in that prompt", default="", metavar="TEXT"),
        ],
    ),
    "replay": Command(
        "run a report's code again, on the same or new data",
        [*_TO_LOAD_DATA, *GROUPS["limits"], "model", "base_url", "policy", "out"],
        [
            _RUN_DIR,
            _argument(
                "--rewrite", "on new data, spend one model call to word the new figures", action="store_true"
            ),
        ],
    ),
    "show": Command("read a stored run back, step by step", arguments=[_RUN_DIR]),
    "batch": Command(
        "answer a file of questions",
        _ALL,
        [_argument("file", '{"question": …, "data": …} a line', type=Path, metavar="FILE.jsonl"), *_RUNNER],
    ),
    "mcp": Command(
        "serve an MCP client on standard input and output",
        [name for name in _ALL if name != "fresh"],
        epilog="The tools are profile, ask and get_report. They reach only what --data names.",
    ),
    "ui": Command(
        "serve a web page",
        [name for name in _ALL if name != "fresh"],
        [
            _argument("--port", "0 for any (default: 7860)", type=int, default=7860, metavar="N"),
            _argument(
                "--host",
                "to listen on; any but loopback needs QUILL_UI_PASSWORD (default: 127.0.0.1)",
                default="127.0.0.1",
                metavar="ADDRESS",
            ),
            _argument(
                "--max-sandboxes", "at once (default: as many as fit)", type=positive_integer, metavar="N"
            ),
            _argument("--personal", "show your own work to whoever logs in", action="store_true"),
            _argument(
                "--max-upload", "a visitor (default: 500)", type=positive_integer, default=500, metavar="MB"
            ),
            _argument(
                "--idle",
                "until a sandbox, or a visitor, is removed (default: 30)",
                type=_positive_number,
                default=30,
                metavar="MINUTES",
            ),
        ],
        "Your work is kept in --out. With a password, each browser is a visitor, who sees only their own.",
    ),
    "eval": Command(
        "measure how often the answers are right",
        _ALL,
        [
            _argument(
                "sets",
                "Quill's format or DABench's (default: golden)",
                nargs="*",
                type=Path,
                metavar="SET.jsonl",
            ),
            _argument("--tag", "only the questions with this tag; repeats", action="append", default=[]),
            _argument("--id", "only this question; repeats", action="append", default=[]),
            _argument("--judge-model", "scores each report (QUILL_JUDGE_MODEL_ID)", metavar="ID"),
            _argument(
                "--min-tsr", "fail below this task success rate (QUILL_EVAL_MIN_TSR; 0.70)", metavar="RATE"
            ),
            _argument(
                "--max-mean-tokens",
                "fail above this many for a run (QUILL_EVAL_MAX_MEAN_TOKENS)",
                metavar="N",
            ),
            _argument("--compare", "an earlier result", type=Path, metavar="RESULT.json"),
            *_RUNNER,
        ],
    ),
    "build": Command(
        "build the image",
        epilog="--browse builds the image with Chromium. --fresh builds even if nothing changed.",
    ),
    "doctor": Command(
        "check the set-up",
        ["data", "docs", "out", "model", "base_url", "policy", *GROUPS["sandbox"]],
        [_argument("--call-model", "also make one tiny call to the model", action="store_true")],
        "The exit status is 1 if a check fails.",
    ),
    "policy": Command(
        "print the rules, or check an address against them",
        _OF_THE_POLICY,
        [
            _argument("action", "exit 0 only if URL is allowed", nargs="?", choices=["check"]),
            _argument("url", nargs="?", metavar="URL"),
            _argument("--method", "for check (default: GET, then POST)"),
        ],
    ),
    "audit": Command(
        "start a sandbox and report what really holds in it",
        ["data", "docs", "out", "policy", "browse", "memory", "cpus", *GROUPS["sandbox"]],
        epilog="It needs no model. Pass the options of a real run. The exit status is 1 if a check fails.",
    ),
    "export": Command(
        "write a Word report, an SBOM, an sbx kit or a Hugging Face Space",
        [*_OF_THE_POLICY, "image", "browse", "memory", "cpus"],
        [
            _argument("what", "sbom and kit go to standard output", choices=("docx", "sbom", "kit", "space")),
            _argument(
                "folder", "the run folder for docx, or where to write the Space", nargs="?", metavar="DIR"
            ),
            _argument("--push", "also upload it, as OWNER/NAME", metavar="REPO"),
            _argument("--public", "with --push (default: private)", action="store_true"),
        ],
    ),
}
"""Each is run by the module of its name in `launcher.commands`."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def take_command(words: list[str]) -> str | None:
    """Remove and return the command: the first word that is neither an option nor an option's value."""
    if not any(word in COMMANDS for word in words):
        return None
    others = _with_options(_Parser(prog="quill-sandbox", add_help=False, allow_abbrev=False), ())
    rest = others.parse_known_args(words)[1]
    name = next((word for word in rest if not word.startswith("-")), None)
    if name not in COMMANDS or "--" in words[: words.index(name)]:
        return None
    del words[len(words) - 1 - words[::-1].index(name) if rest.count(name) == 1 else words.index(name)]
    return name


def parse(name: str | None, words: list[str]) -> argparse.Namespace:
    """Parse a command's arguments. With no command they are those of `ask`, and the help lists the commands."""
    command = COMMANDS[name or "ask"]
    listing = "\n".join(f"  {name:9}{command.summary}" for name, command in COMMANDS.items())
    overview = (
        f"Ask a model about your tables, and get a report with checked figures.\n\ncommands:\n{listing}"
    )
    parser = _Parser(
        prog=f"quill-sandbox {name or ''}".strip(),
        usage=None if name else 'quill-sandbox [COMMAND] [options] "question"',
        description=command.summary if name else overview,
        epilog=command.epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for argument, settings in command.arguments:
        parser.add_argument(argument, **settings)
    return _with_options(parser, command.options).parse_intermixed_args(words)


def _with_options(parser: _Parser, listed: Sequence[str]) -> _Parser:
    """Every command accepts every option, so that one shell alias can serve them all."""
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    parser.add_argument("--verbose", action="store_true", help="show every agent's steps and output")
    for heading, names in GROUPS.items():
        group = parser.add_argument_group(heading)
        for option in (OPTIONS[name] for name in names if OPTIONS[name].help):
            text = option.help if option.name in listed else argparse.SUPPRESS
            group.add_argument(option.flag, default=None, help=text, **_flag_settings(option))
    return parser


def _flag_settings(option: Option) -> dict[str, Any]:
    if bool in option.types:
        return {"action": argparse.BooleanOptionalAction if type(None) in option.types else "store_true"}
    return {
        "action": "append" if option.repeats else "store",
        "type": next((number for number in (int, float) if option.types[0] is number), str),
        "choices": option.choices,
        "metavar": option.value_name,
    }
