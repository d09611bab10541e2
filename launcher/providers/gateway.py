"""The policy's gateway, put together with the clients that read its replies."""

from collections.abc import Callable
from dataclasses import replace

from launcher.errors import UsageError
from launcher.extras import require
from launcher.providers.hosted import HostedModels
from launcher.providers.mcp import McpServers
from launcher.providers.search_results import read_hits
from launcher.providers.throttle import Throttle
from launcher.providers.traces import TraceQueue
from policy.egress import Resolver, system_resolver
from policy.errors import PolicyError
from policy.gateway import Approval, Clients, Gateway
from policy.models import ModelCall
from policy.options import LOCAL_PREFIX, GatewayOptions
from quill.contract.requests import Completion


def open_gateway(
    options: GatewayOptions,
    *,
    approve: Callable[[Approval], bool] | None = None,
    notify: Callable[[str], None] = lambda _: None,
    throttle: Throttle | None = None,
    resolver: Resolver = system_resolver,
) -> Gateway:
    """Return a gateway for one sandbox. Raises UsageError if the policy can't be used."""
    if options.local:
        require("local")
    hosted = HostedModels(options, notify, throttle or Throttle())

    def complete(call: ModelCall) -> Completion:
        if not call.model.startswith(LOCAL_PREFIX):
            return hosted.complete(call)
        from launcher.providers import local  # An optional extra.

        return local.complete(call, notify)

    clients = Clients(complete, McpServers().send, read_hits)
    if options.collector:
        clients = replace(clients, traces=lambda: TraceQueue(notify))
    try:
        return Gateway(options, clients, approve, resolver)
    except PolicyError as error:
        raise UsageError(str(error)) from None
