"""The sessions in tests/samples."""

import json
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
NAMES = sorted(f"{f.parts[-3]}/{f.parts[-2]}" for f in SAMPLES.glob("*/*/truth.json"))


class Sample:
    def __init__(self, name):
        self.agent = name.partition("/")[0]
        self.home = SAMPLES / name / "home"
        self.truth = json.loads((SAMPLES / name / "truth.json").read_text("utf-8"))
        self.hooks = []
        if times := self.truth.get("hook_times"):
            payloads = (SAMPLES / name / "hooks.jsonl").read_bytes().splitlines(keepends=True)
            events = self.truth.get("hook_events") or ["Event"] * len(times)
            self.hooks = list(zip(payloads, times, events, strict=True))

    @property
    def files(self):
        paths = sorted(path for path in self.home.rglob("*") if path.is_file())
        return {path.relative_to(self.home): path.read_bytes() for path in paths}

    def spool(self, machine, *, on_time=True):
        for payload, at, event in self.hooks:
            machine.spool(payload, at if on_time else None, agent=self.agent, event=event)


def sample_home(name):
    return SAMPLES / name / "home"
