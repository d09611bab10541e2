"""The rules in force, for a command that reads them without opening a gateway."""

from launcher.errors import UsageError
from policy.effective_policy import effective_rules
from policy.errors import PolicyError
from policy.options import GatewayOptions
from policy.rules import Rule


def rules_in_force(options: GatewayOptions) -> tuple[Rule, ...]:
    try:
        return effective_rules(options)
    except PolicyError as error:
        raise UsageError(str(error)) from None
