"""A database's URL, taken apart. No message and no `repr` shows its password or its parameters."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast
from urllib.parse import unquote, urlsplit

from launcher.errors import UsageError
from policy.addresses import Address, join_authority
from policy.allowlist import read_allowlist
from policy.errors import PolicyError
from policy.rules import Decision, Kind, Rule, Site

System = Literal["postgresql", "mysql"]
_SYSTEMS: dict[str, System] = {
    "postgresql": "postgresql",
    "postgres": "postgresql",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_DEFAULTS = {"postgresql": ("PGHOST", "PGPORT", 5432), "mysql": ("MYSQL_HOST", "MYSQL_TCP_PORT", 3306)}
_REASON = "The operator's database. The launcher copies its tables, read-only; no sandbox can reach it."
_MALFORMED = (
    "The database's address can't be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, with one host,"
    " and with any / ? # & @ [ ] in a password percent-encoded. Or put the password in PGPASSWORD or MYSQL_PWD."
)


@dataclass(frozen=True)
class Database:
    """What the URL leaves out is empty, and comes from the driver's variables and files."""

    system: System
    host: str
    port: int | None
    user: str
    name: str
    password: str = field(repr=False)
    parameters: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "Database":
        scheme, _, rest = url.strip().partition("://")
        # SQLAlchemy's URLs name a driver too, as in postgresql+psycopg2.
        if not (system := _SYSTEMS.get(scheme.lower().removeprefix("jdbc:").partition("+")[0])):
            raise UsageError(
                "--data takes files, folders, - for a pipe, postgresql://… and mysql://…, and no other address."
                " Save the data as a file first."
            )
        try:
            parts = urlsplit(f"//{rest}")
            # These are the signs of a password that ended early, whose remainder would pass for another part.
            if "#" in rest or "@" in parts.path + parts.query:
                raise ValueError
            pairs = (pair.split("=", 1) for pair in parts.query.split("&") if pair)
            given = {unquote(key): unquote(value) for key, value in pairs}
            host = given.pop("host", unquote(parts.hostname or ""))
            port = int(given.pop("port")) if "port" in given else parts.port
            if "," in host or "hostaddr" in given:
                raise ValueError
        except ValueError:
            raise UsageError(_MALFORMED) from None
        user = given.pop("user", unquote(parts.username or ""))
        name = given.pop("dbname", unquote(parts.path.removeprefix("/")))
        return cls(
            system, host, port, user, name, given.pop("password", unquote(parts.password or "")), given
        )

    @property
    def server(self) -> tuple[str, int]:
        """The host and port, from the URL or else the variables. With no host, the driver's files choose."""
        host_variable, port_variable, usual = _DEFAULTS[self.system]
        port = os.environ.get(port_variable, "")
        return self.host or os.environ.get(host_variable, ""), self.port or (
            int(port) if port.isdecimal() else usual
        )

    @property
    def authority(self) -> str:
        host, port = self.server
        return join_authority(host, port) if host else ""

    def __str__(self) -> str:
        return f"{self.system}://{f'{self.user}@' if self.user else ''}{self.authority}/{self.name}"

    def rule(self, policy_file: Path) -> Rule:
        """Return the operator's rule for this connection. A denial of its host in the allow-list still holds."""
        try:
            rules = read_allowlist(policy_file).rules
        except PolicyError as error:
            raise UsageError(str(error)) from None
        host, port = self.server
        address = Address("https", host.lower().rstrip("."), port, "/")
        denials = [
            rule.name for rule in rules if rule.decision == "deny" and rule.matches("fetch", "GET", address)
        ]
        sites, paths = (Site(host, port),) if host else (), (f"/{self.name}",)
        decision: Decision = "deny" if denials else "allow"
        reason = f"The rule {denials[0]} in {policy_file} denies its host." if denials else _REASON
        kind = cast(Kind, "database")  # It is no kind of request, so no sandbox can use this rule.
        return Rule(f"--data {self}", kind, sites, ("SELECT",), paths, decision, reason, operator=True)
