"""The time by which sessions grow old. It follows the system's clock, but not in a leap.

A leap cannot be told from a holiday with the machine off. After either, this clock runs at twice
the speed until it has caught up.
"""

import time
from contextlib import suppress

import msgspec

from recorder.system.decoding import decode
from recorder.system.files import private_folder, write_atomically
from recorder.vault.opt_outs import OptOuts

_BELIEVED_SECONDS = 86400
"""How much more time than the machine was up may pass between two looks."""
_SAVED_SECONDS = 600


class _ClockReading(msgspec.Struct):
    wall: float
    uptime: float
    trusted: float


def trusted_now(opt_outs: OptOuts, *, believe: bool = False) -> float:
    """With `believe`, the person says that the system's clock is right."""
    now, last = _ClockReading(wall=time.time(), uptime=time.monotonic(), trusted=time.time()), None
    with suppress(FileNotFoundError, ValueError):
        last = (
            None
            if believe
            else decode(opt_outs.clock_file.read_bytes(), _ClockReading, strict=True)
        )
    if last:
        passed = max(now.wall - last.wall, 0)
        was_up = now.uptime - last.uptime if now.uptime >= last.uptime else now.uptime
        passed = passed if passed <= was_up + _BELIEVED_SECONDS else was_up
        now.trusted = min(now.wall, last.trusted + 2 * passed)
    if not last or abs(now.wall - last.wall) > _SAVED_SECONDS:
        with suppress(OSError):
            private_folder(opt_outs.clock_file.parent)
            write_atomically(opt_outs.clock_file, msgspec.json.encode(now), durable=False)
    return now.trusted
