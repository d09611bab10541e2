"""The person's notes, and the model's questions back."""

import json
import os
import pty
import subprocess
import time

import pytest

import launcher
from launcher.runs.notes import MOST_CHARACTERS, add_note, read_notes
from tests.running import ask, cli, command, environment, table
from tests.scripted import ScriptedModel, code

SHOP = "gross,net\n100,80\n50,45\n"
TOTAL = code("final_answer(f\"It is {load_dataset('shop').net.sum()}.\")")
ASKS = code("""
column = ask_user("Gross or net?\\x1b[2J", ["gross", "net"])
final_answer(f"It is {load_dataset('shop')['gross' if column == 'gross' else 'net'].sum()}.")
""")


@pytest.fixture
def shop(tmp_path):
    return table(tmp_path, "shop.csv", SHOP)


def test_a_remembered_definition_reaches_every_later_question_and_its_signature(tmp_path, shop):
    before, _ = ask(tmp_path, [TOTAL], data=shop)
    with ScriptedModel([TOTAL]) as model:
        lines = "/remember Revenue is net of the 20% tax.\nRevenue?\n"
        done = cli(tmp_path, "chat", "--data", shop, "--base-url", model.url, "--json", stdin=lines)
    assert "net of the 20% tax" in model.prompt()
    assert json.loads(done.stdout)["notes"] == "- Revenue is net of the 20% tax."
    assert (tmp_path / "outputs/notes.md").read_text() == "- Revenue is net of the 20% tax.\n"

    overwrite = f"try: open({str(tmp_path / 'outputs/notes.md')!r}, 'w')\nexcept OSError: pass\n"
    quotes = code(overwrite + "final_answer(f\"Net of 20%, it is {load_dataset('shop').net.sum()}.\")")
    after, _ = ask(tmp_path, [quotes], data=shop)
    assert (after.findings, after.run_dir != before.run_dir) == (["Net of 20%, it is 125."], True)
    assert read_notes(tmp_path / "outputs") == after.notes


def test_notes_are_never_read_through_a_link_or_past_their_limit(tmp_path, shop):
    (tmp_path / "notes.md").symlink_to(shop)
    with pytest.raises(launcher.UsageError, match="is a link"):
        read_notes(tmp_path)
    with pytest.raises(launcher.UsageError, match="20,000 characters"):
        add_note(tmp_path / "out", "x" * MOST_CHARACTERS)


def test_remembering_leaves_the_rest_of_the_file_as_it_is(tmp_path):
    notes, written = tmp_path / "notes.md", b"\xef\xbb\xbf\r\n    net = gross - tax\r\nNo last newline"
    notes.write_bytes(written)
    notes.chmod(0o600)
    for _ in range(2):
        add_note(tmp_path, "Tax is VAT.")
    assert (notes.read_bytes(), notes.stat().st_mode & 0o777) == (written + b"\n- Tax is VAT.\n", 0o600)


def test_at_a_terminal_a_typed_number_means_itself_and_follow_ups_are_told_the_reply(tmp_path, shop):
    months = code('print(ask_user("Months?", ["3", "6", "12"]), ask_user("Which?", ["gross", "net"]))')
    ours, theirs = pty.openpty()
    with ScriptedModel([months, TOTAL, TOTAL]) as model:
        arguments = command("chat", "--json", "--data", shop, "--base-url", model.url)
        streams = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": theirs}
        with subprocess.Popen(arguments, cwd=tmp_path, env=environment(TERM="dumb"), **streams) as chat:
            os.close(theirs)
            os.write(ours, b"Revenue?\n")
            for reply in (b"3\n", b"2\n"):
                shown = b""
                while b"own words: " not in shown:
                    shown += os.read(ours, 4096)
                os.write(ours, reply)
            first = json.loads(chat.stdout.readline())
            os.write(ours, b"Again?\nexit\n")
            chat.communicate()
    os.close(ours)
    assert [asked["reply"] for asked in first["clarifications"]] == ["3", "net"]
    assert "The user replied: net\nAnswered: It is 125." in model.prompt()


def test_the_clock_stops_for_a_reply_which_a_replay_then_uses(tmp_path, shop):
    asked = []

    def reply(question, options):
        asked.append((question, options))
        time.sleep(3)
        return "gross"

    report, _ = ask(tmp_path, [ASKS], data=shop, on_question=reply, step_timeout=2)
    assert (report.findings, asked) == (["It is 150."], [("Gross or net?", ["gross", "net"])])
    assert report.clarifications[0].reply == "gross"
    assert launcher.replay(report.run_dir, out=tmp_path / "again", backend="process").replay == "confirmed"


def test_an_answer_that_rests_on_a_reply_is_not_reused(tmp_path, shop):
    with ScriptedModel([ASKS, ASKS]) as model:
        options = {"base_url": model.url, "out": tmp_path, "backend": "process"}
        answers = [
            launcher.ask("Revenue?", shop, on_question=lambda *_, reply=reply: reply, **options).findings
            for reply in ("gross", "net")
        ]
    assert answers == [["It is 150."], ["It is 125."]]


def test_other_words_are_not_taken_for_an_option_and_a_third_question_is_refused(tmp_path, shop):
    asked = []
    again = code('ask_user("Sure?", [])\nask_user("Really?", [])')
    reply = lambda question, _: asked.append(question) or "the difference"  # noqa: E731
    report, model = ask(tmp_path, [ASKS, again, TOTAL], data=shop, on_question=reply)
    assert "The user replied: the difference" in model.last_turn(1)
    assert "refused" in model.last_turn(1)
    assert "2 questions at most" in model.last_turn(2)
    assert (asked, report.status) == (["Gross or net?", "Sure?"], "answered")


def test_with_no_one_to_ask_the_model_is_told_to_declare_its_reading(tmp_path, shop):
    _, model = ask(tmp_path, [TOTAL], data=shop)
    assert "ask_user" not in model.prompt()
    assert "two readings, declare yours" in model.prompt()
