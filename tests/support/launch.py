"""`stepreel`, with OpenVibe and GitHub at the loopback addresses in the first argument."""

import json
import sys

from recorder.share import connection, destinations, http
from tui.main import main


def launch():
    stand_ins = json.loads(sys.argv.pop(1))
    for name in connection.ADDRESSES:
        # A service without a stand-in gets an address that cannot be asked at all.
        connection.ADDRESSES[name] = stand_ins.get(name, "none://stand-in")
    http.TIMEOUT_SECONDS = stand_ins.get("timeout", http.TIMEOUT_SECONDS)
    destinations.WELL_KNOWN["openvibe"].pause = 0
    main()


if __name__ == "__main__":
    launch()
