"""OpenCode 2's plugin, which tells of approvals and of turns' ends. The database has the rest.

Version 1 gets none: with any plugin present, its start waits for an install from npm.
"""

from collections.abc import Iterator

import msgspec

from recorder.agents.kit.folders import Folder
from recorder.agents.kit.hooks import Hook, OwnFile, plugin
from recorder.agents.kit.records import Milliseconds
from recorder.model.events import Asked, Began, Event, Origin, Seen
from recorder.system.decoding import decode

_EVENTS = ("asked", "replied", "started", "ended")

# The service sets a plugin up once for each open folder, and each copy hears of all of them.
_SOURCE = """\
const told = new Set()
const parents = new Map()
const calls = new Map()

function tell({ id, type, created, data }) {
  if (type === "session.created" && data.parentID) parents.set(data.sessionID, data.parentID)
  const [, name] = /^(?:permission|session\\.execution)\\.(\\w+)$/.exec(type) ?? []
  if (!name || told.has(id)) return
  told.add(id)
  if (name === "asked") calls.set(data.id, `${data.source?.messageID} ${data.source?.id}`)
  let root = data.sessionID
  while (parents.has(root)) root = parents.get(root)
  const event = name in commands ? name : "ended"
  record(event, { session_id: root, at: created, call: calls.get(data.requestID ?? data.id) })
}

export default {
  id: "stepreel",
  server: async () => ({}),
  setup(context) {
    const stop = new AbortController()
    const listen = async () => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        try {
          tell(event)
        } catch {}
      }
    }
    listen().catch(() => {})
    return () => stop.abort()
  },
}
"""


class _Payload(msgspec.Struct):
    at: Milliseconds
    call: str = ""


def _read(hook: Hook) -> Iterator[Event]:
    payload = decode(hook.payload, _Payload)
    at = payload.at / 1000
    yield Seen("", Origin.HOOK, at, pid=hook.pid)
    if payload.call:
        yield (Asked if hook.event == "asked" else Began)(payload.call, Origin.HOOK, at)


PLUGIN = OwnFile(
    folder=Folder("~/.config", moved_by="XDG_CONFIG_HOME", below="opencode"),
    file="plugins/stepreel.js",
    events=_EVENTS,
    catch_up_on=("started", "ended"),
    since=dict.fromkeys(_EVENTS, (2,)),
    content=plugin(_SOURCE),
    read=_read,
)
