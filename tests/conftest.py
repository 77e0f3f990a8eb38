import os
import shutil
import sys
import tempfile
import time
from functools import cache

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from recorder.report.redact.scanner import TokenScanner, token_scanner
from recorder.share.connection import ADDRESSES
from recorder.system import collect_garbage_seldom
from tests.support.forking import Forks
from tests.support.machine import Machine
from tests.support.servers import GitHub, OpenVibe

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
collect_garbage_seldom()


def pytest_sessionfinish(session):
    """CI sets the share of the tests that may skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = len(reporter.stats.get("skipped", ())) if reporter else 0
    if skipped > MAY_SKIP * session.testscollected:
        reporter.write_line(f"\n{skipped} tests were skipped, which is more than CI allows.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


MAY_SKIP = float(os.environ.get("STEPREEL_TESTS_MAY_SKIP", 1))
MAY_NOT_FORK = bool(os.environ.get("STEPREEL_TESTS_MAY_NOT_FORK"))


@pytest.fixture(scope="session")
def compiled_rules(tmp_path_factory):
    """Compiling takes seconds, so all workers of a run share one copy."""
    run = tmp_path_factory.getbasetemp()
    run = run.parent if "PYTEST_XDIST_WORKER" in os.environ else run
    with FileLock(run / "rules.lock"):
        token_scanner(run / "rules")
    return run / "rules"


@pytest.fixture
def scanner(compiled_rules) -> TokenScanner:
    return token_scanner(compiled_rules)


@pytest.fixture(scope="session")
def forks(tmp_path_factory, compiled_rules):
    """It starts with the first command."""
    start = cache(lambda: Forks(tmp_path_factory.mktemp("forks"), compiled_rules))
    yield start if sys.platform == "linux" and not MAY_NOT_FORK else None
    if start.cache_info().currsize:
        start().close()


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch, compiled_rules, forks):
    """A scratch home, and none of the caller's variables: no agent folder, XDG folder or token.

    A service without a stand-in gets an address that cannot be asked at all.
    """
    scratch = Machine(tmp_path / "home")
    monkeypatch.setattr(Machine, "forks", forks)
    for service in ADDRESSES:
        monkeypatch.setitem(ADDRESSES, service, "none://stand-in")
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name, value in scratch.environment.items():
        monkeypatch.setenv(name, value)
    if os.name == "posix":
        time.tzset()
    monkeypatch.setattr(tempfile, "tempdir", scratch.environment["TMPDIR"])
    monkeypatch.chdir(scratch.home)
    scratch.folders.cache.mkdir(parents=True, mode=0o700)
    shutil.copytree(compiled_rules, scratch.folders.rules, copy_function=os.link)
    yield scratch
    scratch.end_processes()


def stand_in(machine, server, *services):
    for service in services:
        machine.stand_ins[service] = ADDRESSES[service] = server.url


@pytest.fixture
def openvibe(machine):
    with OpenVibe() as server:
        stand_in(machine, server, "openvibe", "openvibe-account")
        yield server


@pytest.fixture
def other_host():
    """It speaks OpenVibe's routes, and is known only by its URL."""
    with OpenVibe() as server:
        yield server


@pytest.fixture
def github(machine):
    with GitHub() as server:
        stand_in(machine, server, "gist")
        yield server
