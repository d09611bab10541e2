"""The policy's gateway, put together with the clients that read its replies."""

from collections.abc import Callable
from dataclasses import replace

from launcher.errors import UsageError
from launcher.extras import require
from launcher.providers.hosted import HostedModels
from launcher.providers.search_results import read_hits
from launcher.providers.throttle import Throttle
from policy.egress import Resolver, system_resolver
from policy.endpoints import McpCall
from policy.errors import PolicyError
from policy.gateway import Approval, Clients, Gateway
from policy.models import ModelCall
from policy.options import LOCAL_PREFIX, GatewayOptions
from quill.contract.requests import Completion, McpReply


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

    clients = Clients(complete, mcp_client(options), read_hits)
    if options.collector:
        from launcher.providers.traces import TraceQueue  # A question without traces does without it.

        clients = replace(clients, traces=lambda: TraceQueue(notify))
    try:
        return Gateway(options, clients, approve, resolver)
    except PolicyError as error:
        raise UsageError(str(error)) from None


def mcp_client(options: GatewayOptions) -> Callable[[McpCall], McpReply]:
    """Load the client only if there is a server. With none, the gateway denies each request before this."""
    if not options.mcp:
        return lambda _: McpReply(messages=[])
    from launcher.providers.mcp import McpServers

    return McpServers().send
