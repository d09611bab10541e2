"""Runs in the image: import the stack, draw a chart, and report the work that should have been baked."""

import importlib
import io
import json
import sys

compiled = []
fonts_opened = set()


def watch(event, arguments):
    if event == "compile" and str(arguments[1]).endswith(".py"):
        compiled.append(arguments[1])
    if event == "open" and str(arguments[0]).endswith(".afm"):
        fonts_opened.add(arguments[0])


sys.addaudithook(watch)
for name in (
    "duckdb",
    "launcher.image.source",
    "pandas",
    "scipy.stats",
    "sklearn.cluster",
    "statsmodels.api",
):
    importlib.import_module(name)
pyplot = importlib.import_module("matplotlib.pyplot")
pyplot.bar(["王五"], [1])
pyplot.savefig(io.BytesIO())
print(json.dumps({"compiled": compiled, "fonts_scanned": bool(fonts_opened)}))
