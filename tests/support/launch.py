"""`stepreel`, with OpenVibe and GitHub at the loopback addresses in the first argument."""

import json
import sys

from recorder.share import destinations, http
from tui.main import main

stand_ins = json.loads(sys.argv.pop(1))
for name in destinations.ADDRESSES:
    # A service without a stand-in gets an address that cannot be asked at all.
    destinations.ADDRESSES[name] = stand_ins.get(name, "none://stand-in")
http.TIMEOUT_SECONDS = stand_ins.get("timeout", http.TIMEOUT_SECONDS)
main()
