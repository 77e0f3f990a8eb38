"""Prints every speed figure. It needs Linux, root, and agentsview on PATH.

python -m tests.benchmarks.speed CLONE… [NAME…]

Each CLONE is a repository with published sessions, as `published.py` describes.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks import live, recording, watching
from tests.benchmarks.measuring import Bench


def main():
    known = {one.__name__: one for one in (*recording.ALL, *watching.ALL, *live.ALL)}
    clones = [Path(word).absolute() for word in sys.argv[1:] if word not in known]
    if not all(clone.is_dir() for clone in clones):
        sys.exit(f"The benchmarks are: {' '.join(known)}")
    print("| What | Measured | Detail |\n|---|--:|---|")
    with tempfile.TemporaryDirectory() as folder, closing(Bench(Path(folder), clones)) as bench:
        for name in [word for word in sys.argv[1:] if word in known] or known:
            known[name](bench)


if __name__ == "__main__":
    main()
