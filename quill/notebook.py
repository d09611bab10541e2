"""Gives `analysis.ipynb` the functions that its code had in the sandbox. Nothing here confines that code."""

import ast
import base64
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from quill.checks.recording.recorder import Recorder
from quill.contract.read_options import ReadOptions
from quill.contract.report import QuillReport
from quill.contract.tables import InputFile
from quill.kernel.charts import figures
from quill.kernel.feedback import imports
from quill.kernel.tools import answers
from quill.kernel.tools.data import DataTools
from quill.kernel.tools.saving import Tables
from quill.tables import Catalog

_OUTPUTS = "notebook-outputs"


class _Answered(BaseException):
    """Ends a step's cell at `final_answer`, as it ended the step."""


def start(
    namespace: dict[str, Any],
    *,
    data_folder: str = ".",
    files: Mapping[str, str] = {},
    found_in: str = "",
    read_options: ReadOptions | None = None,
    tool_results: Sequence[Mapping[str, Any]] = (),
    write_workbook: Callable[[bytes], bytes] | None = None,
) -> None:
    """Load `files`, each a name and its SHA-256 in the original run, and define the functions in `namespace`.

    `found_in` is the name of the folder that the run found them in, after which a family of files may be named.
    """
    import matplotlib.pyplot as plt

    notebook = _Notebook(namespace, write_workbook)
    catalog = notebook.load(
        [_input(Path(data_folder), *file, found_in) for file in files.items()], read_options or {}
    )
    recorder = Recorder(namespace)
    recorder.provide(DataTools(catalog, recorder, namespace).names())
    namespace.update(
        {call["tool"]: partial(_recorded, call["tool"], [*tool_results]) for call in tool_results}
    )
    namespace.update(answers.NAMES, plt=plt, **notebook.names())


def _input(folder: Path, name: str, sha256: str, found_in: str) -> InputFile:
    path = (folder / name).absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing. Put the data files there, or change data_folder above.")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            print(
                f"{name} has changed since the report. The figures will be new, but the words around them old."
            )
    return InputFile(name=name, path=str(path), folder=found_in, scanned=bool(found_in))


def _recorded(tool: str, calls: list[Mapping[str, Any]], /, *args: object, **kwargs: object) -> object:
    arguments = to_jsonable_python([args, kwargs], fallback=answers.plain)
    for call in calls:
        if (call["tool"], call["arguments"]) == (tool, arguments):
            return call["result"]
    raise LookupError(f"{tool} works only in Quill, and the report recorded no result for these arguments.")


class _Notebook(ast.NodeTransformer):
    """Saves and shows what the steps make, and has IPython end each step as the kernel does."""

    def __init__(self, namespace: dict[str, Any], write_workbook: Callable[[bytes], bytes] | None) -> None:
        self._namespace, self._write_workbook = namespace, write_workbook
        self._scratch = tempfile.TemporaryDirectory(prefix="quill-")
        self._folder = Path(_OUTPUTS).absolute()
        self._folder.mkdir(exist_ok=True)
        figures.setup()
        self._charts, self._tables = figures.Charts(self._folder), Tables(self._folder)
        self._is_step = False
        self._shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if self._shell:
            self._shell.ast_transformers.append(self)
            self._shell.events.register("pre_run_cell", self._begin)
            self._shell.events.register(
                "post_run_cell", lambda ran: self._show_charts(failed=not ran.success)
            )

    def load(self, files: list[InputFile], options: ReadOptions) -> Catalog:
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
        catalog = Catalog.load(
            files, Path(self._scratch.name), options, memory=memory, threads=os.cpu_count() or 1
        )
        for problem in catalog.profile.errors:
            print(problem.message)
        return catalog

    def names(self) -> dict[str, object]:
        tools = (self._charts.save_chart, self.save_table, self.final_answer)
        return {"__answered__": _Answered, **{tool.__name__: tool for tool in tools}}

    def save_table(self, df: Any, name: Any) -> str:
        path = self._folder / self._tables.save_table(df, name)
        if path.suffix == ".xlsx":
            values = path.read_bytes()
            path.unlink()
            if not self._write_workbook:
                raise ValueError(
                    "To save a workbook, pass write_workbook to start(). Or end the name in .csv."
                )
            path.write_bytes(self._write_workbook(values))
        return path.name

    def final_answer(self, *given: object, **fields: Any) -> None:
        print(_as_text(answers.from_call(given, fields)))
        self._show_charts(final=True)
        if self._is_step:
            raise _Answered

    def visit_Module(self, tree: ast.Module) -> ast.Module:
        if not self._is_step:
            return tree
        with suppress(ImportError):  # The kernel drops an import that nothing uses, and so must this.
            imports.check(tree, self._namespace)
        if any(isinstance(node, ast.Name) and node.id == "final_answer" for node in ast.walk(tree)):
            handler = ast.ExceptHandler(ast.Name("__answered__", ast.Load()), None, [ast.Pass()])
            tree.body = [ast.Try(tree.body, [handler], [], [])]
        return ast.fix_missing_locations(tree)

    def _begin(self, cell: Any) -> None:
        self._is_step = cell.raw_cell.startswith("# Step ")

    def _show_charts(self, **how: bool) -> None:
        for name in self._charts.end_step(**how):
            if self._shell:
                picture = base64.b64encode((self._folder / name).read_bytes()).decode()
                self._shell.display_pub.publish({"image/png": picture, "text/plain": name})


def _as_text(answer: QuillReport) -> str:
    in_sections = {finding for section in answer.sections for finding in section.findings}
    parts = [
        (answer.title, [f"{metric.label}: {metric.value}" for metric in answer.headline]),
        ("", [finding for finding in answer.findings if finding not in in_sections]),
        *((section.heading, section.findings) for section in answer.sections),
        ("Recommendations" * bool(answer.recommendations), answer.recommendations),
        ("Caveats" * bool(answer.caveats), answer.caveats),
    ]
    blocks = ("\n".join([heading, *(f"- {text}" for text in texts)]).strip() for heading, texts in parts)
    return "\n\n".join(filter(None, blocks))
