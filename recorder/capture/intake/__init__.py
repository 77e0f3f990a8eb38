"""From the spool and the agents' files into the vault.

A source is found in `sources`, and `loop` takes it through `copying` and on to `indexing`.
`history` and `follow` only decide which sources go in, and when.
"""
