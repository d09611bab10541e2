import gc
import io
import subprocess
import sys
import weakref
from itertools import pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from launcher.boundary import png
from quill.kernel.charts import drawing
from quill.kernel.charts import figures as module
from tests.running import environment

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255)}


@pytest.fixture
def charts(tmp_path, monkeypatch):
    for owner, name in [
        (Figure, "savefig"),
        (Figure, "show"),
        (Figure, "tight_layout"),
        (plt, "savefig"),
        (plt, "show"),
    ]:
        monkeypatch.setattr(owner, name, getattr(owner, name))
    monkeypatch.chdir(tmp_path)
    with mpl.rc_context():
        module.setup()
        yield module.Charts(tmp_path)
    plt.close("all")


@pytest.fixture
def step(charts):
    """Run code as one step, and return each chart it saved with the colours in its picture."""

    def draw(colour, new=True):
        axes = plt.subplots(figsize=(1, 1))[1] if new else plt.gca()
        axes.bar([0], [1], color=colour)
        axes.set_axis_off()
        return axes.figure

    scope = {"plt": plt, "pd": pd, "np": np, "save_chart": charts.save_chart, "draw": draw}

    def run(code, **ending):
        exec(code, scope)
        return {name: colours(name) for name in charts.end_step(**ending)}

    return run


def colours(name):
    found = {colour for _, colour in Image.open(name).convert("RGB").getcolors(1 << 20)}
    return "+".join(colour for colour, value in COLOURS.items() if value in found)


def labels(axis):
    return [label for label in axis.get_ticklabels() if label.get_text()]


@pytest.mark.parametrize(
    "saving",
    [
        "save_chart('a')",
        "save_chart(fig, '/outputs/a.svg')",
        "save_chart('a', fig.axes)",
        "save_chart('a', plt)",
        "plt.savefig('charts/a.png', dpi=900); plt.show()",
        "fig.savefig('a.png'); fig.savefig('a.pdf')",
        "plt.show(); save_chart('a')",
        "fig.show(); plt.savefig('a')",
        "plt.savefig('a.png'); plt.close(); save_chart('a.png')",
        "plt.savefig('a.png'); save_chart()",
        "plt.savefig('a.png'); plt.clf(); save_chart('b')",
    ],
)
def test_every_way_of_saving_gives_one_chart(step, tmp_path, saving):
    assert step(f"fig = draw('red'); {saving}", final=True) == {"a.png": "red"}
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize(
    ("code", "first", "second"),
    [
        ("draw('red', False); save_chart(); draw('blue', False); save_chart()", "chart_1", "chart_2"),
        ("draw('red'); plt.show(); draw('blue')", "chart_1", "chart_2"),
        ("draw('red'); save_chart('a'); draw('blue'); save_chart('A')", "a", "A_2"),
        ("a, b = draw('red'), draw('blue'); b.savefig('b'); save_chart('a')", "a", "b"),
        ("a, b = draw('red'), draw('blue'); plt.figure(a); save_chart('a'); save_chart('b')", "a", "b"),
        (
            "f = draw('red'); save_chart('a'); f.axes[0].patches[0].set_color('blue'); save_chart('b')",
            "a",
            "b",
        ),
    ],
)
def test_two_charts_are_two_files_with_the_right_pictures(step, code, first, second):
    assert step(code, final=True) == {f"{first}.png": "red", f"{second}.png": "blue"}


@pytest.mark.parametrize("saving", ["save_chart('a')", "plt.savefig('a')", "plt.show(); save_chart('a')"])
def test_two_unsaved_figures_are_never_guessed_between(step, saving):
    with pytest.raises(ValueError, match="pass its figure"):
        step(f"draw('red'); draw('blue'); {saving}")


def test_saving_nothing_says_so(step):
    with pytest.raises(ValueError, match="no chart to save"):
        step("save_chart('a')")


def test_a_later_step_redraws_under_the_same_name(step):
    step("draw('red'); save_chart('a')")
    assert step("draw('blue'); save_chart('A')") == {"a.png": "blue"}


def test_a_figure_waits_for_a_later_step_but_is_not_drawn_over(step):
    assert step("draw('red')") == {}
    assert step("save_chart('a')") == {"a.png": "red"}
    step("draw('red')")
    assert step("draw('blue', False)", final=True) == {"chart_1.png": "blue"}


def test_a_failed_steps_half_drawn_chart_is_not_in_the_answer(step):
    step("draw('red')", failed=True)
    assert step("", final=True) == {}


def test_a_listed_path_resolves_only_within_its_question(step, charts, tmp_path):
    step("draw('red'); plt.savefig('out/My chart.jpg')")
    assert {charts.resolve(path) for path in ["out/My chart.jpg", "/outputs/my_chart.png"]} == {
        "My_chart.png"
    }
    assert charts.resolve("made up.png") == "made up.png"
    charts.begin()
    assert charts.resolve("out/My chart.jpg") == "out/My chart.jpg"
    assert not list(tmp_path.iterdir())


def test_saving_to_memory_is_left_alone(charts):
    plt.plot([1, 2])
    plt.savefig(out := io.BytesIO(), format="svg")
    assert b"<svg" in out.getvalue() and charts.end_step() == {}


@pytest.mark.parametrize(
    ("code", "blank"),
    [
        ("plt.title('Sales')", True),
        ("plt.plot([np.nan, np.nan])", True),
        ("plt.scatter([], [])", True),
        ("plt.hist([])", True),
        ("plt.plot([1])", False),
        ("plt.bar([1, 2], 1); plt.xticks([1, 2], np.array([0, 7]))", False),
        ("plt.pie([1, 2])", False),
        ("plt.imshow([[1, 2]])", False),
        ("plt.fill_between([1, 2], [1, 2])", False),
    ],
)
def test_a_chart_with_no_data_is_blank(charts, code, blank):
    exec(code)
    assert {charts.save_chart(): blank} == charts.end_step()


@pytest.mark.parametrize(
    "restyle", ["", "plt.style.use('default')", "plt.rcParams['font.family'] = 'SimHei'"]
)
def test_cjk_has_glyphs_and_dollars_stay_text(step, restyle):
    if len(drawing.font_families()) == 1:
        pytest.skip("no CJK font is installed")
    # A missing glyph is a warning, and so an error here; the title is not valid mathematics.
    assert step(
        f"{restyle}\nplt.bar(['王五'], [1], color='red'); plt.title('$a^^ 王 $'); save_chart('a')"
    ) == {"a.png": "red"}


@pytest.mark.parametrize(
    ("values", "scale", "label"),
    [
        ([0, 3e6], "linear", "1.5M"),
        ([1e6, 1e6 + 8], "linear", "1,000,004"),
        ([2e4, 9e4], "linear", "50,000"),
        ([1, 1e4], "log", "1,000"),
    ],
)
def test_numbers_and_years_are_written_plainly(charts, values, scale, label):
    axes = plt.plot([2024, 2025], values)[0].axes
    axes.set_yscale(scale)
    charts.save_chart()
    assert label in [text.get_text() for text in labels(axes.yaxis)]
    assert axes.yaxis.get_offset_text().get_text() == ""
    assert all(text.get_text().isdigit() for text in labels(axes.xaxis))


@pytest.mark.parametrize(("count", "rotation", "shown"), [(3, 0, 3), (6, 0, 6), (15, 45, 15), (120, 45, 24)])
def test_crowded_labels_are_wrapped_then_turned_then_thinned(charts, count, rotation, shown):
    axes = plt.bar([f"Product line {n}" for n in range(count)], 1)[0].axes
    charts.save_chart()
    assert {label.get_rotation() for label in labels(axes.xaxis)} == {rotation}
    assert shown <= len(labels(axes.xaxis)) <= 30


def test_a_bars_label_has_no_exponent(charts):
    texts = plt.bar_label(plt.bar(["a", "b"], [2_826_340, 5]))
    charts.save_chart()
    assert [text.get_text() for text in texts] == ["2.826M", "5"]


def test_a_long_ranking_grows_to_name_every_bar(charts):
    axes = pd.Series(range(40)).plot.barh()
    charts.save_chart()
    boxes = [label.get_window_extent() for label in labels(axes.yaxis)]
    assert len(boxes) == 40 and not any(a.overlaps(b) for a, b in pairwise(boxes))


@pytest.mark.parametrize("draw", [plt.bar, plt.barh])
@pytest.mark.parametrize("paint", [{"color": "red"}, {"fill": False, "edgecolor": "red"}])
def test_no_bar_is_too_thin_to_show(charts, draw, paint):
    plt.figure(figsize=(1, 1))
    draw(range(0, 1000, 100), 1, 0.5, **paint)
    plt.axis("off")
    red = (np.asarray(Image.open(charts.save_chart()).convert("RGB"))[..., 1] < 128).any(
        axis=0 if draw is plt.bar else 1
    )
    assert (np.diff(red.astype(int)) == 1).sum() == 10


def test_a_crowd_of_points_shrinks_unless_its_sizes_are_data(charts):
    x = np.arange(10_000)
    few, many, sized = plt.scatter(x[:50], x[:50]), plt.scatter(x, x), plt.scatter(x, x, s=x / 100)
    charts.save_chart()
    assert [points.get_sizes().max() for points in (few, many, sized)] == [36, 10, 99.99]


@pytest.mark.parametrize(("count", "all_shown"), [(40, True), (80, False)])
def test_only_a_crowd_loses_its_overlapping_labels_and_its_legend(charts, count, all_shown):
    texts = plt.bar_label(plt.bar(range(count), 12345, label=[f"n{n}" for n in range(count)]))
    axes = plt.legend().axes
    charts.save_chart()
    boxes = [text.get_window_extent() for text in texts if text.get_visible()]
    assert len(boxes) > 10 and (len(boxes) == count) == all_shown == bool(axes.get_legend())
    assert any(a.overlaps(b) for a, b in pairwise(boxes)) == all_shown


def test_saved_figures_do_not_pile_up_in_memory(charts):
    figures = []
    gc.disable()
    try:
        for _ in range(3):
            figures.append(weakref.ref(plt.plot([1, 2])[0].figure))
            charts.save_chart()
        assert figures[0]() is None
    finally:
        gc.enable()


def test_nothing_is_clipped_and_the_launcher_accepts_a_huge_figure(charts, tmp_path):
    plt.figure(figsize=(60, 4))
    plt.plot([1, 2])
    plt.figtext(1.05, 0.5, "outside", backgroundcolor="red")
    name = charts.save_chart()
    assert colours(name) == "red"
    assert png.rewrite((tmp_path / name).read_bytes())


def test_a_chart_is_rendered_once_and_warming_leaves_no_trace(charts):
    module.warm()
    assert not plt.get_fignums()
    figure, renders = plt.plot([1, 2])[0].figure, []
    figure.canvas.mpl_connect("draw_event", renders.append)
    plt.tight_layout()
    plt.savefig("a.png")
    plt.show()
    assert list(charts.end_step(final=True)) == ["a.png"] and len(renders) == 1


def test_pyplot_is_imported_without_writing_its_property_tables():
    probe = (
        "import quill.kernel.charts, matplotlib.pyplot as plt; print(plt.Axes.set.__doc__, plt.bar.__doc__)"
    )
    docs = subprocess.check_output([sys.executable, "-c", probe], env=environment(), text=True)
    assert "bar plot" in docs and "Set multiple" not in docs and "agg_filter" not in docs


@pytest.mark.parametrize(("heights", "moved"), [([9, 9, 9], True), ([9, 1, 1], False)])
def test_a_legend_that_would_hide_data_moves_beside_the_chart(heights, moved):
    from matplotlib.figure import Figure

    from quill.kernel.charts.drawing import png

    axes = Figure().subplots()
    axes.bar(["a", "b", "c"], heights, label="sales")
    legend = axes.legend(loc="upper right")
    png(axes.figure)
    assert (legend.get_window_extent().x0 > axes.get_window_extent().x1) == moved
