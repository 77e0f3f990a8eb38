import os
import ssl
import subprocess

import pytest
import truststore

from recorder.share.connection import Refused
from recorder.share.http import Client
from recorder.share.network import proxy_for
from tests.support import needs
from tests.support.network import NAME, certificate, proxy
from tests.support.servers import OpenVibe


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [
        ("ALL_PROXY", "socks5://"),
        ("all_proxy", "socks://"),
        ("HTTPS_PROXY", "http://"),
        ("https_proxy", ""),
    ],
)
def test_a_share_goes_through_the_companys_proxy_and_trusts_its_authority(
    machine, session, variable, scheme
):
    (file, key), host = certificate(machine.home), OpenVibe()
    host.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    host.tls.load_cert_chain(file, key)
    with host, proxy(host.port) as (port, asked):
        machine.environment |= {
            variable: f"{scheme}127.0.0.1:{port}",
            "NO_PROXY": "localhost,[::1],fd00::/8,::1",
            "STEPREEL_TOKEN": host.issue(),
        }
        command = "share", "last", "--to", f"https://{NAME}", "--yes"
        assert "not trusted" in machine.run(*command, ok=False).stderr
        machine.run(*command, SSL_CERT_FILE=str(file))
    assert (len(host.reports), set(asked)) == (1, {NAME})


@pytest.mark.slow
def test_an_authority_that_the_system_trusts_is_trusted(machine, session):
    needs.root()
    (file, key), host = certificate(machine.home), OpenVibe()
    host.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    host.tls.load_cert_chain(file, key)
    # Each place where this Python, or a Linux, keeps them. Only this command sees the change.
    places = {ssl.get_default_verify_paths().openssl_cafile, "/etc/ssl/certs/ca-certificates.crt"}
    mounts = "".join(f'mount --bind "$0" {place}; ' for place in places if os.path.exists(place))
    with host:
        share = machine.command("share", "last", "--to", host.url, "--yes")
        private = [needs.program("unshare"), "--mount", "sh", "-c", f'{mounts}exec "$@"', file]
        subprocess.run(
            [*private, *share], env=os.environ | {"STEPREEL_TOKEN": host.issue()}, check=True
        )
    assert len(host.reports) == 1


@pytest.mark.parametrize(
    ("address", "is_proxied"),
    [
        ("https://[fd00::5]:8443", False),
        ("https://[fe80::1]", False),
        ("https://10.1.2.3", False),
        ("https://a.corp.test", False),
        ("http://127.0.0.1:1", False),
        ("https://[2001:db8::1]", True),
        ("https://notcorp.test", True),
    ],
)
def test_no_proxy_takes_names_addresses_and_ranges(monkeypatch, address, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "[fe80::1], fd00::/8,10.0.0.0/8,.corp.test")
    assert bool(proxy_for(address)) == is_proxied


@pytest.mark.parametrize(
    "given", ["socks4://me:hunter2@127.0.0.1:1", "http://me:hunter2@[", "http://a:b"]
)
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(machine, session, given):
    command = "share", "last", "--to", f"https://{NAME}", "--yes"
    said = machine.run(*command, ok=False, ALL_PROXY=given, STEPREEL_TOKEN="t").stderr
    assert ("ALL_PROXY" in said, "hunter2" in said) == (True, False)


def test_the_service_gets_the_same_way_out(machine):
    machine.program("systemctl", "true")
    way = {
        "https_proxy": "socks5://127.0.0.1:1",
        "NO_PROXY": "[::1]",
        "SSL_CERT_FILE": "/etc/company.pem",
    }
    machine.run("service", "install", **way)
    [unit] = machine.home.glob(".config/systemd/user/*.service")
    assert all(f'Environment="{name}={value}"' in unit.read_text() for name, value in way.items())
    assert not unit.stat().st_mode & 0o077


def test_a_certificate_that_the_system_refuses_in_its_own_words_is_not_retried(monkeypatch):
    def refuse(*_, **__):
        raise ssl.SSLCertVerificationError("A certificate chain ends in a root that is not trusted")

    monkeypatch.setattr(truststore.SSLContext, "wrap_socket", refuse)
    with OpenVibe() as host, pytest.raises(Refused, match="not trusted"):
        Client(f"https://127.0.0.1:{host.port}", "", "the host", "").ask("GET", "/")
