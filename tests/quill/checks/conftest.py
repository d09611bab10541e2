"""A real kernel on small tables, and a conversation whose code is scripted."""

import re
from itertools import count
from types import SimpleNamespace

import pytest

from quill.checks.judge.citations import Retrieved
from quill.checks.judge.record import Chart, Record
from quill.checks.judge.review import review
from quill.contract.limits import MB, Limits
from quill.contract.messages import Start
from quill.contract.read_options import ReadOptions
from quill.contract.report import Source
from quill.contract.tables import InputFile
from quill.kernel.client import Kernel

REGIONS = ["North", "South", "East", "West"]
TABLES = {
    "sales.csv": "day,region,units,revenue,cust\n"
    + "".join(
        f"{2024 + n // 24}-{n % 24 // 2 + 1:02}-15,{REGIONS[n % 4]},{20 + n * 7 % 31},"
        f"{20000 + n * 7919 % 9973 + n % 4 * 1500.25},c{n % 3}\n"
        for n in range(48)
    ),
    "customers.csv": "cust,name\nc0,Ada\nc0,Ada\nc1,Bo\nc2,Cy\n",
    "fees.csv": "cust,fee\nc0,710\nc1,820\nc2,930\n",
    "parts.csv": "part\n" + "".join(f"K{n}\n" for n in range(6107, 6124)),
    "few.csv": "cust,tier\nc0,gold\nc1,silver\n",
}
PAGES = [
    Retrieved(Source(title="Terms", url="docs/terms.md"), "Returns are taken for 45 days."),
    Retrieved(
        Source(title="Market", url="https://example.org/market"), "The market grew 6.4% to $3.1 billion."
    ),
]


class Conversation:
    def __init__(self, kernel):
        self.kernel, self.record, self.numbers, self.retrieved = kernel, Record(), count(1), []

    def ask(self, *steps, question="What do the sales show?"):
        """Run the steps, and return the review of the last answer."""
        self.kernel.begin()
        self.record.begin(question)
        charts, verdict = {}, None
        for code in steps:
            code = re.sub("DF; ?", "df = load_dataset('sales')\n", code)
            self.step, ran = self.kernel.run(code, next(self.numbers), {"retriever": self.retriever})
            assert not ran.error or "boom" in code, ran.error
            self.record.add(self.step, ran.trace)
            charts |= {name: Chart(self.step.number, blank) for name, blank in ran.charts.items()}
            if ran.answer:
                refusals, draft = review(
                    ran.answer,
                    self.record,
                    profile=self.kernel.profile,
                    charts=charts,
                    retrieved=self.retrieved,
                )
                texts, codes = [one.text for one in refusals], [one.code for one in refusals]
                verdict = SimpleNamespace(**dict(draft), refusals=texts, codes=codes)
        return verdict

    def retriever(self, query):
        self.retrieved = PAGES
        return "\n".join(f"[{n}] {page.text}" for n, page in enumerate(PAGES, 1))


@pytest.fixture(scope="session")
def checks_kernel(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("checks")
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    start = Start(
        data=[InputFile(name=name, path=str(folder / name)) for name in TABLES],
        outputs=str(tmp_path_factory.mktemp("outputs")),
        scratch=str(tmp_path_factory.mktemp("scratch")),
        scratch_bytes=1024 * MB,
        limits=Limits(memory=2048 * MB),
        read_options=ReadOptions(),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
        kernel = Kernel(start, lambda status: None, lambda: None)
    yield kernel
    kernel.close()


@pytest.fixture
def talk(checks_kernel):
    return Conversation(checks_kernel)
