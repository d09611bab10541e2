"""The login, the caps, and the refusals to start."""

import socket

import psutil
import pytest
from playwright.sync_api import expect

from launcher.errors import UnavailableError, UsageError
from launcher.inside.supervisor import landlock
from launcher.ui.visits.isolation import prove_isolation
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.sources import Sources
from launcher.ui.visits.uploads import MOST_FILES, Uploads
from launcher.ui.visits.visitors import VISITORS_A_SANDBOX, Visitors
from tests.browsing import PASSWORD, serving, until
from tests.running import cli
from tests.scripted import ScriptedModel, code

SMALL = ("small.csv", "a,b\n1,2\n")


def test_the_login_and_the_caps(tmp_path, arrive, browser):
    limits = ["--max-sandboxes", 1, "--max-upload", 1]
    with serving(tmp_path, *limits, QUILL_UI_PASSWORD=PASSWORD) as page, browser.new_context() as stranger:
        assert "composer" not in stranger.request.get(page.url).text()
        assert stranger.request.post(f"{page.url}/login", form={"password": "wrong"}).status == 401
        assert stranger.request.post(f"{page.url}/view", data={}).status == 401
        assert stranger.cookies() == []

        first = arrive(page.url, PASSWORD)
        expect(first.tab.locator("#no-model")).to_contain_text("No model is set up.")
        first.upload(("large.csv", "a\n" + "1\n" * 600_000))
        expect(first.notice).to_contain_text("large.csv would take your files past the limit of 1 MB.")
        assert not page.visitor_folders()

        first.upload(SMALL)
        until(page.visitor_folders)
        for number in range(1, VISITORS_A_SANDBOX + 1):
            stranger.clear_cookies()
            stranger.request.post(f"{page.url}/login", form={"password": PASSWORD})
            reply = stranger.request.post(f"{page.url}/notes", data={"text": "Mine."})
            assert reply.ok == (number < VISITORS_A_SANDBOX)
        assert "Quill is full: it serves 5 visitors at once." in reply.text()


@pytest.mark.full
def test_an_idle_visitor_is_told(tmp_path, arrive):
    with serving(tmp_path, "--idle", 0.1, QUILL_UI_PASSWORD=PASSWORD) as page:
        person = arrive(page.url, PASSWORD)
        person.upload(SMALL)
        person.reading()
        expect(person.notice).to_contain_text("This visit ended")
        until(lambda: not page.visitor_folders())


def test_idleness_removes_a_visitor_but_only_the_owners_sandbox(tmp_path):
    before = set(psutil.Process().children())
    config = PageConfig.of({"backend": "process", "out": tmp_path / "out"}, 2, 1, 0.02)
    with Visitors(config, tmp_path) as visitors:
        people = visitors.seat("first"), visitors.seat("owner")
        files = [store(person.uploads, "a.csv") for person in people]
        drafts = [person.begin(Sources((file,))) for person, file in zip(people, files, strict=True)]
        until(lambda: not files[0].path.exists() and not drafts[1].busy)
        assert all(draft.profile.tables for draft in drafts), "Loading the data is not idle time."
        until(lambda: set(psutil.Process().children()) <= before)
        assert (visitors.find("first"), files[1].path.exists()) == (None, True)


def test_a_killed_server_leaves_no_visitors_upload(tmp_path, arrive):
    with serving(tmp_path, QUILL_UI_PASSWORD=PASSWORD) as page:
        person = arrive(page.url, PASSWORD)
        person.upload(SMALL)
        person.reading()
        assert page.visitor_folders()
        page.process.kill()
        until(lambda: not list(tmp_path.glob("tmp/quill-*")))


@pytest.mark.full
def test_the_page_answers_from_a_container_and_keeps_runs_with_out(tmp_path, arrive, image):
    replies = [code("final_answer(f\"The sum is {load_dataset('small').b.sum()}.\")")]
    with (
        ScriptedModel(replies) as model,
        serving(
            tmp_path,
            "--backend",
            "docker",
            "--base-url",
            model.url,
            "--out",
            "kept",
            QUILL_UI_PASSWORD=PASSWORD,
        ) as page,
    ):
        person = arrive(page.url, PASSWORD)
        person.upload(SMALL)
        person.reading()
        expect(person.ask("What is the sum of b?").locator(".findings")).to_contain_text("The sum is 2.")
    assert list(tmp_path.glob("kept/visitor-*/quill-*/report.json"))


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["--host", "0.0.0.0"], {}, "needs a login"),
        (["--host", ""], {}, "needs a login"),
        ([], {"QUILL_UI_PASSWORD": "short"}, "too short"),
        (["--port", "70000"], {}, "no such port"),
        (["--idle", "nan"], {}, "--idle: must be more than 0"),
        (["--data", "absent.csv"], {}, "does not exist"),
    ],
)
def test_bad_options_are_refused_before_anything_is_served(tmp_path, arguments, variables, message):
    done = cli(tmp_path, "ui", "--port", 0, *arguments, **variables)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli(tmp_path, "ui", "--port", taken.getsockname()[1])
    assert "Address already in use. Choose another --port" in done.stderr


def test_it_refuses_to_start_where_a_visitor_could_read_anothers_files(tmp_path):
    """The fonts' folder is readable by every sandbox, and here it holds the visitors' folders."""
    done = cli(tmp_path, "ui", "--port", 0, MPLCONFIGDIR=str(tmp_path), TMPDIR=str(tmp_path))
    assert done.returncode == 3
    assert "a visitor's code could read another visitor's file, list the visitors' folders" in done.stderr


def test_it_refuses_to_start_where_landlock_lets_signals_through(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 5)
    with pytest.raises(UnavailableError, match=r"Linux 6\.12.*has version 5"):
        prove_isolation(PageConfig.of({"backend": "process"}, 1, 1, 1), tmp_path)


def store(uploads, name, content=b"a\n1\n"):
    with uploads.receiving(name, len(content)) as file:
        file.write(content)
        return uploads.keep(name, file)


@pytest.mark.parametrize("name", ["../up.csv", "in/up.csv", "a\0.csv", "é" * 130 + ".csv", "", "..", "a.exe"])
def test_a_name_that_is_no_plain_table_name_stores_nothing(tmp_path, name):
    with pytest.raises(UsageError):
        store(Uploads(tmp_path, 1, shared=True), name)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_the_upload_limit_is_on_all_of_a_visitors_files(tmp_path):
    uploads, most = Uploads(tmp_path, 1, shared=True), b"x" * 700_000
    store(uploads, "a.csv", most)
    with pytest.raises(UsageError, match="limit of 1 MB"):
        store(uploads, "b.csv", most)
    with uploads.receiving("b.csv", 0), pytest.raises(UsageError, match="still being uploaded"):
        store(uploads, "c.csv")
    for number in range(MOST_FILES - 1):
        store(uploads, f"{number}.csv")
    with pytest.raises(UsageError, match="limit of 50 files"):
        store(uploads, "more.csv")
    assert len(uploads.files) == MOST_FILES


def test_the_owners_limit_is_on_a_conversation_and_a_file_is_stored_once(tmp_path):
    uploads, most = Uploads(tmp_path, 1, shared=False), b"x" * 700_000
    first, other = store(uploads, "a.csv", most), store(uploads, "b.csv", most)
    assert store(uploads, "a.csv", most) == first
    newer = store(uploads, "a.csv", most + b"y")
    assert Sources((first,)).with_upload(newer, 1).uploads == (newer,)
    assert first.path.read_bytes() == most, "An earlier conversation keeps its data."
    with pytest.raises(UsageError, match="limit of 1 MB"):
        Sources((first,)).with_upload(other, 1)


def test_an_upload_that_breaks_off_leaves_the_earlier_file(tmp_path):
    uploads = Uploads(tmp_path, 1, shared=False)
    store(uploads, "a.csv", b"whole")
    with pytest.raises(EOFError), uploads.receiving("a.csv", 100) as file:
        file.write(b"part")
        raise EOFError
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"whole"]


def test_a_link_in_someone_elses_output_folder_is_no_upload(tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    (tmp_path / "uploads/quill-1").mkdir(parents=True)
    (tmp_path / "uploads/quill-1/sales.csv").symlink_to(tmp_path / "private.csv")
    assert Uploads(tmp_path / "uploads", 1, shared=False).files == []
