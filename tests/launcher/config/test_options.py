"""An option is declared once, and everything else follows from that."""

import json

import pytest

import launcher
from launcher.commands.usage import COMMANDS, parse
from launcher.config.options import OPTIONS
from launcher.runner.jobs import Job, read_jobs
from quill.contract.read_options import ReadOptions
from tests.running import table


def help_of(command, capsys):
    with pytest.raises(SystemExit):
        parse(command, ["--help"])
    return capsys.readouterr().out


def test_the_main_help_lists_every_flag(capsys):
    text = help_of(None, capsys)
    assert [name for name, option in OPTIONS.items() if option.flag not in text] == ["api_key"]


@pytest.mark.parametrize(
    ("command", "own", "other"),
    [("profile", "--dates", "--model"), ("show", "--json", "--data"), ("policy", "--allow", "--memory")],
)
def test_a_commands_help_lists_only_its_own_options(command, own, other, capsys):
    text = help_of(command, capsys)
    assert own in text
    assert other not in text


def test_every_option_that_a_command_lists_exists():
    assert {name for command in COMMANDS.values() for name in command.options} <= OPTIONS.keys()


@pytest.mark.parametrize("name", ReadOptions.__annotations__)
def test_a_read_option_is_a_flag_a_keyword_and_a_batch_field(name, tmp_path):
    value = (OPTIONS[name].choices or ["cp1252"])[0]
    assert getattr(parse("profile", [OPTIONS[name].flag, value]), name) == value
    assert launcher.Sandbox(**{name: value}).settings.read_options[name] == value
    file = table(tmp_path, "questions.jsonl", json.dumps({"question": "Total?", name: value}))
    assert read_jobs(file, Job.model_validate)[0].options == {name: value}


def test_a_mistyped_keyword_is_an_error():
    with pytest.raises(TypeError, match="no option 'modle'"):
        launcher.ask("Total?", modle="a")
