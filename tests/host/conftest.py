import shutil

import httpx
import pytest

from tests.support.claude import red_to_green


class TeamHost:
    def __init__(self, machine):
        self.machine = machine
        self.folder = machine.home / "team"
        shutil.copytree(machine.folders.rules, self.folder / "rules")
        self.process = machine.start("serve", "--data", self.folder, "--bind", "127.0.0.1:0")
        self.url = self.process.stderr.readline().split()[-1]
        self.report = machine.json("report", "last")
        del self.report["id"]

    def token(self, name):
        return self.machine.run("token", "add", name, "--data", self.folder).stdout.strip()

    def ask(self, method, route, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.request(method, self.url + route, headers=headers, timeout=30, **options)

    def upload(self, token, **changes):
        return self.ask("POST", "/api/v1/me/session-reports", token, json=self.report | changes)


@pytest.fixture
def session(machine):
    transcript = red_to_green(machine)
    machine.sync()
    return transcript


@pytest.fixture
def team(machine, session):
    host = TeamHost(machine)
    with host.process:
        yield host
        host.process.terminate()
