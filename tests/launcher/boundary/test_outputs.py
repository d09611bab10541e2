import csv
import io
import random
import re
import struct
import zlib

import pytest
from PIL import Image, PngImagePlugin

from launcher import atomic
from launcher.boundary import spreadsheet
from launcher.boundary.outputs import OutputCollector
from launcher.errors import QuillError
from quill.contract.limits import MB, OUTPUT_BYTES, OUTPUT_FILES
from quill.contract.messages import FileChunk
from tests.reports import png


def collect(folder, *chunks, keep=None):
    collector = OutputCollector(folder)
    for name, data in chunks:
        collector.add(FileChunk(name=name, data=data))
    collector.finish([name for name, _ in chunks] if keep is None else keep)


def rewritten(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return spreadsheet.rewrite(out.getvalue().encode()).decode("utf-8-sig")


def parsed(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png()[24:29]
    return png()[:12] + header + zlib.crc32(header).to_bytes(4) + png()[33:]


def test_only_the_named_files_are_written(tmp_path):
    chunks = [("a.png", png()[:20]), ("a.png", png()[20:]), ("b.csv", "名\n1\n".encode()), ("c.csv", b"x")]
    collect(tmp_path, *chunks, keep=["a.png", "b.csv", "a.png"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "b.csv"]
    assert Image.open(tmp_path / "a.png").getpixel((7, 3)) == (0, 128, 128)
    assert (tmp_path / "b.csv").read_bytes() == "\ufeff名\r\n1\r\n".encode()


def test_a_chart_loses_everything_but_its_pixels(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add_text("note", "hidden words")
    collect(tmp_path, ("a.png", png(pnginfo=info)))
    assert b"hidden words" not in (tmp_path / "a.png").read_bytes()


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("../a.csv", b"x", "plain names"),
        ("report.html", b"x", "plain names"),
        ("\x1b[2J.csv", b"x", r"\\x1b"),
        ("GOOD.csv", b"x", "already sent"),
        ("a.png", b"<svg/>", "not a PNG"),
        ("a.png", png()[:-5], "cut short"),
        ("a.png", png() + b"more", "follows"),
        ("a.png", claiming(50_000, 4), "limit is 4096"),
        ("a.png", claiming(8, 2), "do not match"),
        ("a.csv", b"\xff\xfe", "UTF-8"),
        ("a.csv", b'"open', "not valid CSV"),
        ("a.csv", b'"\n",' * 300_000, "row is longer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_file_means_that_none_is_written(tmp_path, name, data, reason):
    with pytest.raises(QuillError, match=reason):
        collect(tmp_path, ("good.csv", b"x"), (name, data))
    assert not list(tmp_path.iterdir())


def test_a_named_file_must_have_been_sent(tmp_path):
    with pytest.raises(QuillError, match="never sent"):
        collect(tmp_path, keep=["a.png"])


def test_the_limits_are_named(tmp_path):
    with pytest.raises(QuillError, match="100 files"):
        collect(tmp_path, *((f"t{n}.csv", b"") for n in range(OUTPUT_FILES + 1)))
    with pytest.raises(QuillError, match="64 MB"):
        collect(tmp_path, *[("t.csv", bytes(MB))] * (OUTPUT_BYTES // MB + 1), keep=[])


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "b.csv").mkdir()
    with pytest.raises(QuillError, match="Could not write"):
        collect(tmp_path, ("a.csv", b"x"), ("b.csv", b"x"))
    assert [path.name for path in tmp_path.iterdir()] == ["b.csv"]


def test_a_link_is_replaced_and_not_followed(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "mine")
    atomic.write(tmp_path / "link", b"new")
    assert ((tmp_path / "mine").read_text(), (tmp_path / "link").read_text()) == ("mine", "new")


def test_a_png_with_any_byte_changed_is_refused(tmp_path):
    rng = random.Random(2)
    for index in range(len(png())):
        damaged = bytearray(png())
        damaged[index] ^= rng.randrange(1, 256)
        with pytest.raises(QuillError):
            collect(tmp_path, ("a.png", bytes(damaged)))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "-e5", "@SUM(A1)", " =1", "＝1", "sep=x"])
def test_a_formula_becomes_text(cell):
    assert parsed(rewritten([[cell]])) == [["'" + cell]]


def test_numbers_and_ordinary_text_are_unchanged():
    rows = [
        ["-5", "-1.5e-07", "+3.2%", "-$1,200.50", "-", ""],
        ['say "a, b"', "x\ny", "a=b", "a@b.c", "007", "é"],
        [""],
    ]
    assert parsed(rewritten(rows)) == rows


def test_no_cell_starts_a_formula_whatever_the_list_separator():
    rng = random.Random(3)
    pieces = [*'=+-@;,\t\r\n" 1', "\x1b", "\u202e", "SUM(A1)"]
    for _ in range(1500):
        rows = [["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(3)] for _ in range(2)]
        text = rewritten(rows)
        assert [len(row) for row in parsed(text)] == [3, 3]
        for delimiter in ",;\t":
            cells = [cell for row in parsed(text, delimiter) for cell in row]
            assert not [cell for cell in cells if re.match(r'\s*[=@]| *[-+][^"]*SUM', cell)], rows


def test_the_short_cut_for_plain_cells_changes_nothing():
    rng = random.Random(4)
    pieces = [*"-1.e+@ '%&:/a_٣é=", "-1", "sep"]
    for _ in range(5000):
        row = ["".join(rng.choices(pieces, k=rng.randrange(1, 5))) for _ in range(2)]
        assert rewritten([row]) == ",".join(map(spreadsheet._cell, row)) + "\r\n"
