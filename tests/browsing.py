"""The web page as a process of its own, and a person at it in a real browser."""

import re
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.running import command, environment

PASSWORD = "correct horse & battery"
PATIENCE_SECONDS = 90
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


class Served:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        line = process.stdout.readline()
        assert "http://" in line, (folder / "stderr").read_text()
        self.url = re.search(r"http://\S+", line)[0]

    def visitor_folders(self):
        return set(self.folder.glob("tmp/quill-ui-*/visitor-*"))


@contextmanager
def serving(folder, *arguments, **variables):
    (folder / "tmp").mkdir(exist_ok=True)
    with (
        (folder / "stderr").open("w") as errors,
        subprocess.Popen(
            command("ui", "--port", 0, "--planning-interval", 0, *arguments),
            cwd=folder,
            env=environment(TMPDIR=str(folder / "tmp"), **variables),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            yield Served(process, folder)
        finally:
            process.terminate()
    assert "Traceback" not in (folder / "stderr").read_text(), (folder / "stderr").read_text()


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Person:
    """One tab. `requests` is every address that it asked for."""

    def __init__(self, context, url, password=None):
        self.tab = context.new_page()
        self.tab.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.requests, self.faults = [], []
        self.tab.on("pageerror", lambda error: self.faults.append(error))
        self.tab.on("request", lambda request: self.requests.append(request.url))
        self.tab.goto(url)
        if password:
            self.tab.get_by_label("Password").fill(password)
            self.click("Log in")
        self.notice = self.tab.locator("#notice")
        expect(self.tab.locator("#blind")).to_be_visible()

    def click(self, name):
        self.tab.get_by_role("button", name=name, exact=True).click()

    def reopen(self, title):
        """Choose a past conversation from the list, which on a phone is behind a button."""
        if self.tab.locator("#bar").is_visible():
            self.click("Conversations")
        self.tab.locator("#conversations a", has_text=title).click()
        expect(self.tab.locator(".question").first).to_have_text(title)

    def upload(self, *files):
        """Each is a path, or a name and its text."""
        self.tab.locator("#chooser").set_input_files(
            [
                {"name": name, "mimeType": "application/octet-stream", "buffer": content}
                for name, content in (
                    (file[0], file[1].encode()) if isinstance(file, tuple) else (file.name, file.read_bytes())
                    for file in files
                )
            ]
        )

    def reading(self):
        found = self.tab.locator(".reading").last
        expect(found).to_be_visible()
        return found

    def send(self, question):
        self._answers = self.tab.locator(".answer").count()
        self.tab.locator("#question").fill(question)
        self.click("Ask")

    def answer(self):
        """The card that ends the question last sent."""
        card = self.tab.locator(".answer").nth(self._answers)
        expect(card).to_be_visible()
        return card

    def report(self):
        card = self.answer()
        assert card.locator("iframe").count(), (
            card.inner_text() + self.tab.locator(".steps").last.inner_text()
        )
        expect(card.locator("iframe")).to_be_visible()
        return card.frame_locator("iframe")

    def ask(self, question):
        self.send(question)
        return self.report()

    def download(self, name):
        with self.tab.expect_download() as download:
            self.answer().get_by_role("link", name=name, exact=True).click()
        return download.value.path().read_bytes()
