"""Prints the redaction figures. Usage: python -m tests.benchmarks.redaction [SEED...]"""

import sys
import tempfile
from pathlib import Path

from recorder.report.redact.scanner import token_scanner
from tests.support import planting


def main(seeds):
    with tempfile.TemporaryDirectory() as cache:
        scanner = token_scanner(Path(cache))
        for seed in seeds:
            leaks, tried = planting.leaks_from_first_sentences(scanner, seed)
            print(f"seed {seed}: {tried - len(leaks)} of {tried} planted secrets withheld")
            for prompt in leaks:
                print("    got through:", prompt)
        for name in ("written", "public"):
            sentences = getattr(planting, f"{name}_sentences")()
            whole = len(sentences) - len(planting.changed(sentences, scanner))
            print(f"{name} sentences: {whole} of {len(sentences)} stay whole")


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [101, 102, 103])
