"""Prints every speed figure beside its target. It needs Linux, root, and agentsview on PATH.

python -m tests.benchmarks.speed [NAME…]
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks import recording, watching
from tests.benchmarks.measuring import Bench


def main():
    known = {benchmark.__name__: benchmark for benchmark in (*recording.ALL, *watching.ALL)}
    if not known.keys() >= set(sys.argv[1:]):
        sys.exit(f"The benchmarks are: {' '.join(known)}")
    print("| What | Measured | At most | | |\n|---|--:|--:|---|---|")
    with tempfile.TemporaryDirectory() as folder, closing(Bench(Path(folder))) as bench:
        for name in sys.argv[1:] or known:
            known[name](bench)


if __name__ == "__main__":
    main()
