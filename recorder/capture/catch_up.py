"""The process that the hook starts, so that capture needs no daemon."""

import os
import sys

if __name__ == "__main__":
    # Before any slow import: the agent may signal its whole process group as it exits.
    if sys.platform != "win32":  # There the hook has done both.
        if os.getpgrp() != os.getpid():
            os.setsid()
        os.nice(10)

    from threading import Thread

    from recorder.ingest.background import catch_up, run
    from recorder.ingest.snapshot_process import keep_snapshots

    # Beside the catch-up, whose hourly sweep would make snapshots late.
    Thread(target=run, args=(keep_snapshots, sys.argv[1:])).start()
    run(catch_up, sys.argv[1:])
