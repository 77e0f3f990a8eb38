"""How a service starts `watch`: it needs no launcher on PATH, and no window."""

from recorder.cli import stepreel

stepreel(prog_name="stepreel")
