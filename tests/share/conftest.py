import pytest

from tests.support.claude import red_to_green


@pytest.fixture
def session(machine, openvibe):
    machine.environment["OPENVIBE_TOKEN"] = openvibe.issue()
    transcript = red_to_green(machine)
    machine.sync()
    return transcript
