"""Shares the latest session with the OpenVibe stand-in."""


def share(machine, *options, ok=True, **variables):
    done = machine.run("share", "last", "--to", "openvibe", "--yes", *options, ok=ok, **variables)
    assert machine.environment["OPENVIBE_TOKEN"] not in done.stderr
    assert bool(done.stdout) == ok
    return done.stdout.strip() or done.stderr
