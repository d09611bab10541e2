import base64
import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import launcher
from launcher.config.collector import collector
from launcher.providers import traces as span_queue
from policy import endpoints
from tests.running import ask, defaults, table
from tests.scripted import ScriptedModel, code
from tests.sites import Site, stall

PRIVATE = ("QUESTIONWORD", "CELLWORD", "CODEWORD", "TASKWORD", "PAGEWORD")
DONE = code("final_answer(f\"There are {len(load_dataset('t'))} rows.\")")
ERROR = 2


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(span_queue, "FLUSH_SECONDS", 30)
    with Site({"/v1/traces": "", "/page": "<p>PAGEWORD is usual.</p>"}) as site:
        monkeypatch.setenv("QUILL_TELEMETRY", "otlp")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", site.url)
        yield site


def received(site):
    body = b"".join(visit.body or b"" for visit in site.visits)
    batches = ExportTraceServiceRequest.FromString(body).resource_spans
    return body, [span for batch in batches for scope in batch.scope_spans for span in scope.spans]


def lineage(span, spans):
    parent = next((other for other in spans if other.span_id == span.parent_span_id), None)
    return [*lineage(parent, spans), span.name] if parent else [span.name]


def research(folder, site, **options):
    replies = [
        code("CODEWORD = load_dataset('t').name[0]\nraise ValueError(CODEWORD)"),
        code("print(web_researcher('TASKWORD'))"),
        json.dumps({"tool": "visit_webpage", "url": f"{site.url}/page"}),
        json.dumps({"tool": "final_answer", "answer": "PAGEWORD is usual."}),
        DONE,
    ]
    data = table(folder, "t.csv", "name\nCELLWORD\nother\n")
    return ask(
        folder, replies, "QUESTIONWORD?", data=data, allow=site.url.removeprefix("http://"), **options
    )[0]


@pytest.mark.parametrize(
    ("with_text", "backend"), [(False, "process"), pytest.param(True, "docker", marks=pytest.mark.engine)]
)
def test_one_trace_has_the_researcher_under_the_manager_and_text_only_if_asked(
    tmp_path, receiver, monkeypatch, with_text, backend
):
    monkeypatch.setenv("QUILL_TELEMETRY_CONTENT", str(with_text))
    report = research(tmp_path, receiver, backend=backend)
    body, spans = received(receiver)
    assert report.status == "answered" and len({span.trace_id for span in spans}) == 1
    paths = [lineage(span, spans) for span in spans]
    assert ["Manager.run", "Step 2", "web_researcher.run", "Step 1", "ChannelModel.generate"] in paths
    calls = [span for span in spans if span.name == "ChannelModel.generate"]
    tokens = [
        a.value.int_value for span in calls for a in span.attributes if a.key == "llm.token_count.prompt"
    ]
    assert (len(calls), sum(tokens)) == (report.usage.model_calls, report.usage.input_tokens)
    assert spans[paths.index(["Manager.run", "Step 1"])].status.code == ERROR
    assert [word.encode() in body for word in PRIVATE] == [with_text] * len(PRIVATE)


def test_a_failed_question_has_its_whole_trace_and_the_next_has_its_own(tmp_path, receiver):
    data = table(tmp_path, "t.csv", "name\na\nb\n")
    with (
        ScriptedModel([code("print(1)"), DONE]) as model,
        launcher.Sandbox(data, max_steps=1, **defaults(tmp_path, model)) as sandbox,
    ):
        assert [sandbox.ask(question).status for question in ("One?", "Two?")] == ["failed", "answered"]
    roots = [span for span in received(receiver)[1] if not span.parent_span_id]
    assert [(root.name, root.status.code == ERROR) for root in roots] == [
        ("Manager.run", True),
        ("Manager.run", False),
    ]
    assert roots[0].trace_id != roots[1].trace_id


def test_a_collector_that_never_answers_does_not_fail_the_run(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(span_queue, "FLUSH_SECONDS", 0.1)
    monkeypatch.setattr(endpoints, "EXPORT_SECONDS", 3600)
    receiver.pages["/v1/traces"] = stall
    report, _ = ask(tmp_path, [DONE], data=table(tmp_path, "t.csv", "name\na\nb\n"))
    assert report.findings == ["There are 2 rows."]


def test_each_service_gets_its_own_address_and_keys():
    keys = {"LANGFUSE_PUBLIC_KEY": "pk", "LANGFUSE_SECRET_KEY": "sk", "PHOENIX_API_KEY": "px"}
    langfuse = collector(
        keys | {"QUILL_TELEMETRY": "langfuse", "LANGFUSE_BASE_URL": "http://localhost:3000/"}
    )
    phoenix = collector(keys | {"QUILL_TELEMETRY": "phoenix"})
    assert langfuse.url == "http://localhost:3000/api/public/otel/v1/traces"
    login = base64.b64encode(b"pk:sk").decode()
    assert langfuse.headers == {"Authorization": f"Basic {login}", "x-langfuse-ingestion-version": "4"}
    assert (phoenix.url, phoenix.headers) == (
        "http://localhost:6006/v1/traces",
        {"Authorization": "Bearer px"},
    )
    assert collector(keys) is None
