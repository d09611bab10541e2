import platform

import pytest

from launcher.image import host


@pytest.fixture(autouse=True)
def bare_host(monkeypatch, tmp_path):
    for name in (*host.PIP_OPTIONS, "cert", "config-file"):
        monkeypatch.delenv("PIP_" + name.upper().replace("-", "_"), raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


def test_pips_mirror_and_certificates_reach_the_build_but_not_its_host_paths(tmp_path, monkeypatch):
    (tmp_path / "company.pem").write_text("the company's CA")
    (tmp_path / "pip").mkdir()
    (tmp_path / "pip" / "pip.conf").write_text(
        f"[global]\nindex-url = https://old.example\ncert = {tmp_path}/company.pem\nfind-links = /wheels\n"
    )
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:p%40ss@mirror.example/index")
    files = host.settings_files()
    assert files["host/ca.crt"] == b"the company's CA"
    assert set(files["host/pip.conf"].decode().splitlines()) == {
        "[global]",
        "index-url = https://me:p%40ss@mirror.example/index",
        "cert = /build/ca.crt",
    }


@pytest.mark.skipif(not host.debian_sources(), reason="this host does not run Debian")
def test_apts_mirror_and_proxy_reach_the_build_with_no_lists_downloaded(tmp_path, monkeypatch):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    (tmp_path / "sources.list").write_text(
        f"deb http://vendor.example/apt {release} main\n"
        f"deb http://mirror.example/debian {release} main\n"
        f"deb http://mirror.example/debian {release}-updates main\n"
    )
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::SourceList "{tmp_path}/sources.list"; Dir::Etc::SourceParts "{tmp_path}/none";\n'
        'Acquire::http::Proxy::mirror.example "http://proxy.example:3142";\n'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    files = host.settings_files()
    assert b'mirror.example "http://proxy.example:3142";' in files["host/apt.conf"]
    assert files["host/sources.list"].decode().splitlines() == [
        "deb http://mirror.example/debian/ trixie main",
        "deb http://mirror.example/debian/ trixie-updates main",
    ]


def test_a_host_without_apt_leaves_the_bases_sources_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "host/sources.list" not in host.settings_files()


def test_proxies_become_dockers_predefined_arguments(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.example:8080")
    assert host.proxy_arguments()["https_proxy"] == "http://proxy.example:8080"
