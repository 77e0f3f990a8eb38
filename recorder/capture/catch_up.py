"""The process that the hook starts, so that capture needs no daemon."""

import os
import sys

if __name__ == "__main__":
    # Before any slow import: the agent may signal its whole process group as it exits.
    if sys.platform != "win32":  # There the hook has done both.
        if os.getpgrp() != os.getpid():
            os.setsid()
        os.nice(10)

    from recorder.ingest.background import catch_up, run

    run(catch_up, sys.argv[1:])
