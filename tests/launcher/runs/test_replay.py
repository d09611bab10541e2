"""Replay, on the same data and on next month's."""

import json
from pathlib import Path

import pytest

import launcher
from launcher.runs.replay import replay_settings
from quill.contract.limits import Limits
from quill.contract.report import Report
from tests.running import ask, cli, defaults, table
from tests.scripted import ScriptedModel, code

JANUARY = "region,revenue\nNorth,1200\nSouth,700\nNorth,345\n"
FEBRUARY = "region,revenue\nNorth,100\nSouth,2900\n"
LOOK = """
by = load_dataset("january").groupby("region")["revenue"].sum()
by.plot.bar()
save_chart()
save_table(by, "totals")
print(by)
"""
ANSWER = """
final_answer(QuillReport(findings=[
    f"{by.idxmax()} has the most revenue: {by.max():,}.",
    "The top region took 1,545.",
    f"North is first, with {by.max():,}.",
    f"Revenue rose to {by.sum():,}.",
]))
"""


def replay(report, folder, **options):
    return launcher.replay(report.run_dir, backend="process", out=folder / "replays", **options)


def edited(report, folder, **changes):
    table(folder, "report.json", json.dumps(report.model_dump() | changes))
    return report.model_copy(update={"run_dir": str(folder)})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    steps = [code("print('a detour')"), code(LOOK), code(ANSWER)]
    report, _ = ask(folder, steps, data=table(folder, "january.csv", JANUARY))
    assert report.status == "answered", report.steps
    return report


def test_the_script_holds_what_the_answer_rests_on_and_the_inputs_hash(original):
    script = Path(original.run_dir, "analysis.py").read_text()
    assert "groupby" in script
    assert "detour" not in script
    assert original.inputs[0].sha256 in script


def test_the_same_data_confirms_the_figures_with_no_model(original, tmp_path):
    done = cli(tmp_path, "replay", original.run_dir, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["replay"], report["usage"]["model_calls"]) == (0, "confirmed", 0)
    assert report["findings"] == original.findings
    assert report["run_dir"] != original.run_dir


def test_new_data_gives_the_old_words_as_old_with_each_value_then_and_now(original, tmp_path):
    report = replay(original, tmp_path, data=table(tmp_path, "february.csv", FEBRUARY))
    assert report.replay == "recomputed"
    assert [finding.removeprefix("Said of the earlier data: ") for finding in report.findings] == [
        "“North has the most revenue: 1,545.” Now: North → South; 1,545 → 2,900.",
        "“The top region took 1,545.” Now: 1,545 was copied from the output “North 1545”, which is now “North 100”.",
        "“North is first, with 1,545.” Now: 1,545 → 2,900.",
        "“Revenue rose to 2,245.” Now: 2,245 → 3,000.",
    ]
    assert [(one.text, one.kind) for one in report.figures[3]][1:] == [
        ("2,245", "quoted"),
        ("3,000", "computed"),
    ]
    assert "2900" in Path(report.run_dir, report.table_paths[0]).read_text()
    charts = [Path(run.run_dir, run.chart_paths[0]).read_bytes() for run in (original, report)]
    assert charts[0] != charts[1]


def test_the_originals_caveats_come_along_marked_as_old(tmp_path):
    total = 'total = load_dataset("january").revenue.sum()\n'
    answer = 'final_answer(QuillReport(findings=[f"It is {total}."], caveats=["Returns are not taken off."]))'
    report, _ = ask(tmp_path, [code(total + answer)], data=table(tmp_path, "january.csv", JANUARY))
    for name, text in (("february.csv", FEBRUARY), ("march.csv", JANUARY)):
        report = replay(report, tmp_path, data=table(tmp_path, name, text))
        assert report.caveats[1:] == [
            "Said of the original data, and not checked again: Returns are not taken off."
        ]


def test_data_of_another_shape_fails_with_the_line(original, tmp_path):
    report = replay(original, tmp_path, data=table(tmp_path, "january.csv", "area,revenue\nNorth,1\n"))
    assert (report.status, report.findings) == ("failed", [])
    assert "groupby" in report.error


@pytest.mark.parametrize(("was", "now"), [("revenue: 1,545", "revenue: 9,545"), ("1545", "9545")])
def test_an_edited_report_is_not_confirmed(original, tmp_path, was, now):
    table(tmp_path, "report.json", Path(original.run_dir, "report.json").read_text().replace(was, now))
    report = replay(original.model_copy(update={"run_dir": str(tmp_path)}), tmp_path)
    assert (report.status, report.replay) == ("failed", None)
    assert now in report.error


def test_a_follow_up_replays_with_the_steps_that_it_needs_but_not_their_charts(tmp_path):
    first = code(LOOK + 'final_answer(f"The total is {by.sum()}.")')
    second = code('by.plot.pie()\nsave_chart()\nfinal_answer(f"The least is {by.min()}.")')
    data = table(tmp_path, "january.csv", JANUARY)
    with (
        ScriptedModel([first, second]) as model,
        launcher.Sandbox(data, **defaults(tmp_path, model)) as sandbox,
    ):
        sandbox.ask("What is the total?")
        follow_up = sandbox.ask("And the least?")
    once = replay(follow_up, tmp_path)
    twice = replay(once, tmp_path)
    for report in (once, twice):
        assert (report.replay, report.table_paths, len(report.chart_paths)) == ("confirmed", [], 1)
    assert len({Path(run.run_dir, run.chart_paths[0]).read_bytes() for run in (follow_up, once, twice)}) == 1


def test_tool_results_come_from_the_record(tmp_path):
    notes = table(tmp_path, "notes.md", "# Returns\n\nA refund is money that goes back to the buyer.\n")
    answer = """
passage = retriever("refund")
final_answer(f"{load_dataset('january').revenue.sum()} before refunds; the note has {len(passage) > 20} [1].")
"""
    original, _ = ask(tmp_path, [code(answer)], data=table(tmp_path, "january.csv", JANUARY), docs=notes)
    notes.unlink()
    report = replay(original, tmp_path)
    assert (report.replay, report.sources) == ("confirmed", original.sources), report.error
    assert report.sources


def test_a_folders_file_that_held_no_table_is_passed_over_again(tmp_path):
    table(tmp_path, "data/january.csv", JANUARY)
    table(tmp_path, "data/empty.csv", "")
    total = code("""final_answer(f"It is {load_dataset('january').revenue.sum()}.")""")
    original, _ = ask(tmp_path, [total], data=tmp_path / "data")
    assert replay(original, tmp_path).replay == "confirmed"


def test_a_replay_that_lacks_the_runs_memory_names_the_option(tmp_path):
    large = code("ones = np.ones(75_000_000)\n" + LOOK + 'final_answer(f"It is {by.sum()}.")')
    original, _ = ask(tmp_path, [large], data=table(tmp_path, "january.csv", JANUARY), memory="1g")
    assert "add: --memory 1024m" in replay(original, tmp_path, memory="300m").error


@pytest.mark.parametrize(
    ("had", "options", "expected"),
    [
        (Limits(step_timeout=300), {"step_timeout": None}, Limits(step_timeout=300)),
        (Limits(step_timeout=300), {"step_timeout": 5}, Limits(step_timeout=5)),
        (Limits(memory=1, step_timeout=0.1), {}, Limits()),
        (
            Limits(memory=1 << 60, step_timeout=1e9, timeout=1e9, cpus=64, processes=10**6),
            {},
            Limits(step_timeout=600),
        ),
    ],
)
def test_a_run_folder_raises_one_limit_only_so_far_and_the_options_win(original, had, options, expected):
    assert dict(replay_settings(original.model_copy(update={"limits": had}), options).limits) == dict(
        expected
    )


@pytest.mark.parametrize("name", ["../opt/quill/a.csv", "a/../../a.csv", "/a.csv", ".docs/a.csv", "a\0.csv"])
def test_a_run_folder_cannot_put_a_file_outside_the_sandboxs_data(original, tmp_path, name):
    stored = edited(original, tmp_path, inputs=[dict(original.inputs[0]) | {"name": name}])
    with pytest.raises(launcher.UsageError, match="damaged"):
        replay(stored, tmp_path)


def test_a_report_cannot_choose_a_file_whose_content_it_does_not_know(original, tmp_path):
    private = table(tmp_path, "private.csv", FEBRUARY)
    forged = edited(original, tmp_path / "sent", inputs=[dict(original.inputs[0]) | {"path": str(private)}])
    with pytest.raises(launcher.UsageError, match=r"private\.csv has changed.*--data"):
        replay(forged, tmp_path)
    assert not (tmp_path / "replays").exists()
    assert replay(forged, tmp_path, data=private).replay == "recomputed"


def rewritten(original, folder, reply, data=FEBRUARY):
    with ScriptedModel([reply]) as model:
        flags = ["--rewrite", "--json", "--base-url", model.url, "--data", table(folder, "january.csv", data)]
        done = cli(folder, "replay", original.run_dir, *flags)
    return Report.model_validate_json(done.stdout), model


def test_rewrite_words_the_new_figures_in_one_call_and_can_be_confirmed(original, tmp_path):
    report, model = rewritten(original, tmp_path, code('final_answer(f"{by.idxmax()} leads with 2,900.")'))
    assert (report.findings, report.usage.model_calls) == (["South leads with 2,900."], 1)
    assert "1,545 → 2,900" in model.prompt()
    assert (report.figures[0][0].kind, len(report.chart_paths), len(report.table_paths)) == ("quoted", 1, 1)
    assert replay(report, tmp_path).replay == "confirmed"


def test_a_rewrite_that_keeps_an_old_figure_is_dropped(original, tmp_path):
    report, _ = rewritten(original, tmp_path, "South leads with 1,545.")
    assert report.findings[0].endswith("1,545 → 2,900.")
    assert ("did not pass" in report.caveats[0], "1,545" in report.steps[-1].error) == (True, True)


def test_rewrite_spends_nothing_on_the_same_data(original, tmp_path):
    report, model = rewritten(original, tmp_path, "Unused.", data=JANUARY)
    assert (report.replay, model.requests) == ("confirmed", [])


def test_words_in_any_language_and_any_template_stay_the_old_datas(tmp_path):
    answer = """
share = load_dataset("january").groupby("region").revenue.sum().pipe(lambda by: by["North"] / by.sum())
final_answer([f"Une région détient la majorité, avec {share * 100:.1f} %.".replace(".", ",", 1),
              "Tiene la mayoría, con el {:.0%}.".format(share)])
"""
    report, _ = ask(tmp_path, [code(answer)], data=table(tmp_path, "january.csv", JANUARY))
    for month, rows in (("february", FEBRUARY), ("march", FEBRUARY + "North,0\n")):
        report = replay(report, tmp_path, data=table(tmp_path, f"{month}.csv", rows))
        assert report.findings == [
            "Said of the earlier data: “Une région détient la majorité, avec 68,8 %.” Now: 68,8 % → 3,3 %.",
            "Said of the earlier data: “Tiene la mayoría, con el 69%.” Now: 69% → 3%.",
        ]
