"""Any other harness, which sends its steps to `stepreel record`. Only the vault has its files."""

from recorder.agents.harness.steps import Steps
from recorder.agents.kit.agent import Agent
from recorder.agents.kit.files import Files, lines

STEPS = "steps.jsonl"
REJECTED = "rejected.txt"

AGENT = Agent(name="harness", title="Harness", store=Files(lines(STEPS, Steps)))
