"""Traces the team's work. Spans leave over the channel, so the collector's address and keys stay outside."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from openinference.instrumentation import OITracer, TraceConfig
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from openinference.instrumentation.smolagents._wrappers import _ModelWrapper, _StepWrapper
from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExporter, SpanExportResult
from wrapt import wrap_function_wrapper

from quill.agent.adapter import STEP_METHOD, ChannelModel, Manager, MultiStepAgent, SubAgent
from quill.channel import Channel, QuestionOver
from quill.contract.limits import MB
from quill.contract.requests import Spans

_KIND = "openinference.span.kind"
_WITHOUT_TEXT = (_KIND, "llm.token_count.", "llm.model_name", "tool.name", "smolagents.max_steps")
"""The attributes that hold no text. They are listed, so that any that a later instrumentor adds is left out."""
_LIMITS = SpanLimits(max_span_attributes=512, max_attribute_length=16_000)
_MESSAGE_BYTES = 2 * MB


def instrument(channel: Channel, with_text: bool) -> None:
    """Turn tracing on. Call this before the agents are built."""
    resource = Resource({"service.name": "quill", "openinference.project.name": "quill"})
    provider = TracerProvider(resource=resource, span_limits=_LIMITS, shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(_ChannelExporter(channel, with_text)))
    SmolagentsInstrumentor().instrument(tracer_provider=provider, skip_dep_check=True)
    # The instrumentor knows only smolagents' own classes, whose methods Quill's replace.
    tracer: Any = OITracer(provider.get_tracer("quill"), TraceConfig())
    wrap_function_wrapper(ChannelModel, "generate", _ModelWrapper(tracer))
    for agent in (Manager, SubAgent):
        wrap_function_wrapper(agent, STEP_METHOD, _StepWrapper(tracer))
    wrap_function_wrapper(MultiStepAgent, "run", _ending_its_span)


def _ending_its_span(run: Callable[..., Any], _: object, args: Any, kwargs: Any) -> Any:
    """Close the span of a run that raises, which the instrumentor would leave open and current."""
    before = trace.get_current_span()
    token = context.attach(context.get_current())
    result = None
    try:
        return (result := run(*args, **kwargs))
    except BaseException as error:
        if (span := trace.get_current_span()) is not before:
            span.set_status(trace.StatusCode.ERROR, str(error))
            span.end()
        raise
    finally:
        # A streamed run has not begun yet, and needs its span to stay current.
        if not inspect.isgenerator(result):
            context.detach(token)


class _ChannelExporter(SpanExporter):
    """Sends spans as each step and question ends, on the agent's own thread, so none is left at `Done`."""

    def __init__(self, channel: Channel, with_text: bool) -> None:
        self._channel, self._with_text = channel, with_text
        self._pending = b""

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            # Protobuf messages that are joined read as one.
            encoded = encode_spans([span if self._with_text else _without_text(span)]).SerializeToString()
            if len(self._pending) + len(encoded) > _MESSAGE_BYTES:
                self._send()
            if len(encoded) > _MESSAGE_BYTES:
                encoded = encode_spans([_without_text(span)]).SerializeToString()
            self._pending += encoded
            if span.parent is None or (span.attributes or {}).get(_KIND) == "CHAIN":
                self._send()
        return SpanExportResult.SUCCESS

    def _send(self) -> None:
        body, self._pending = self._pending, b""
        if body:
            with suppress(QuestionOver):
                self._channel.request(Spans(body=body))


def _without_text(span: ReadableSpan) -> ReadableSpan:
    """Copy a span without prompts, code or data. An error's message may quote the data, so only its type stays."""
    kept = {key: value for key, value in (span.attributes or {}).items() if key.startswith(_WITHOUT_TEXT)}
    events = [
        Event(event.name, {"exception.type": event.attributes["exception.type"]}, event.timestamp)
        for event in span.events
        if event.attributes and "exception.type" in event.attributes
    ]
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=kept,
        events=events,
        status=trace.Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
