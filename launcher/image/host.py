"""How this machine downloads packages: its mirrors, proxies and certificates, for the build to use too."""

import configparser
import os
import platform
import re
import shutil
import ssl
import subprocess
import urllib.request
from pathlib import Path

CERTIFICATES = "/build/ca.crt"
PIP_OPTIONS = ("index-url", "extra-index-url", "trusted-host", "proxy", "timeout", "default-timeout")


def settings_files() -> dict[str, bytes]:
    """Return the `host/` folder of the build context. The Dockerfile keeps it out of the final image."""
    pip, apt = _pip_options(), _apt_options()
    bundle = pip.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile
    pip = {name: value for name, value in pip.items() if name in PIP_OPTIONS}
    files = {}
    if bundle and Path(bundle).is_file():
        files["host/ca.crt"] = Path(bundle).read_bytes()
        pip["cert"] = CERTIFICATES
        apt.append(f'Acquire::https::CAInfo "{CERTIFICATES}";')
    texts = {
        "host/pip.conf": [
            "[global]",
            *(f"{name} = {' '.join(value.split())}" for name, value in pip.items()),
        ],
        "host/apt.conf": apt,
        "host/sources.list": debian_sources(),
    }
    return files | {name: "\n".join([*lines, ""]).encode() for name, lines in texts.items() if lines}


def proxy_arguments() -> dict[str, str]:
    """Return the build arguments that Docker itself keeps out of an image's history."""
    proxies = urllib.request.getproxies()
    return {f"{scheme}_proxy": proxies[scheme] for scheme in ("http", "https", "no") if scheme in proxies}


def debian_sources() -> list[str]:
    """Return apt's lines for Debian 13 on the mirrors that this machine uses, if it runs Debian."""
    targets = _output("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    if not targets or (system := platform.freedesktop_os_release())["ID"] != "debian":
        return []
    mirrors = dict(line.split(maxsplit=1) for line in reversed(targets) if " http" in line)
    release = system.get("VERSION_CODENAME", "")
    # Other publishers name their suites after Debian's releases too, but have no `-updates`.
    main = mirrors.get(f"{release}-updates") or mirrors.get(release)
    if not main:
        return []
    suites = {"trixie": main, "trixie-updates": main, "trixie-security": mirrors.get(f"{release}-security")}
    return [f"deb {address} {suite} main" for suite, address in suites.items() if address]


def _apt_options() -> list[str]:
    options = _output("apt-config", "dump", "--no-empty", "Acquire")
    return [line for line in options if re.match(r"Acquire::(https?::Proxy[ :]|Check-)", line, re.IGNORECASE)]


def _pip_options() -> dict[str, str]:
    user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = [Path("/etc/pip.conf"), Path.home() / ".pip/pip.conf", user / "pip/pip.conf"]
    config = configparser.RawConfigParser()
    config.read([*files, os.environ.get("PIP_CONFIG_FILE", os.devnull)])
    options = {
        name.replace("_", "-"): value
        for section in ("global", "install")
        if section in config
        for name, value in config[section].items()
    }
    for name in (*PIP_OPTIONS, "cert"):
        if value := os.environ.get("PIP_" + name.upper().replace("-", "_")):
            options[name] = value
    return options


def _output(*command: str) -> list[str]:
    if not shutil.which(command[0]):
        return []
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
