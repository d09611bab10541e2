"""Where traces go, from QUILL_TELEMETRY and each service's usual variables."""

import base64
from collections.abc import Mapping
from urllib.parse import unquote

from launcher.errors import UsageError
from policy.options import Endpoint


def collector(variables: Mapping[str, str]) -> Endpoint | None:
    get = variables.get
    match get("QUILL_TELEMETRY", "off").lower():
        case "off":
            return None
        case "otlp":
            url = _traces(get("OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318"))
            listed = get("OTEL_EXPORTER_OTLP_TRACES_HEADERS", get("OTEL_EXPORTER_OTLP_HEADERS", ""))
            pairs = (pair.partition("=") for pair in listed.split(",") if pair.strip())
            headers = {name.strip(): unquote(value.strip()) for name, _, value in pairs}
            return Endpoint(get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", url), headers)
        case "phoenix":
            key = get("PHOENIX_API_KEY")
            url = _traces(get("PHOENIX_COLLECTOR_ENDPOINT", "http://localhost:6006"))
            return Endpoint(url, {"Authorization": f"Bearer {key}"} if key else {})
        case "langfuse":
            public, secret = get("LANGFUSE_PUBLIC_KEY"), get("LANGFUSE_SECRET_KEY")
            if not (public and secret):
                raise UsageError(
                    "QUILL_TELEMETRY=langfuse needs LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY."
                )
            host = get("LANGFUSE_BASE_URL", get("LANGFUSE_HOST", "https://cloud.langfuse.com"))
            login = base64.b64encode(f"{public}:{secret}".encode()).decode()
            headers = {"Authorization": f"Basic {login}", "x-langfuse-ingestion-version": "4"}
            return Endpoint(_traces(f"{host.rstrip('/')}/api/public/otel"), headers)
        case other:
            raise UsageError(f"QUILL_TELEMETRY is {other!r}. Use otlp, phoenix, langfuse or off.")


def _traces(base: str) -> str:
    return base.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"


def sends_content(variables: Mapping[str, str]) -> bool:
    """Whether traces are to hold the text of prompts and data."""
    return variables.get("QUILL_TELEMETRY_CONTENT", "").lower() in ("1", "true", "yes")
