"""From the hook and the agents' files into the vault, and on into the index.

A source is found in `sources`, and `loop` takes it through `copying` and then to the index.
`history`, `follow` and `background` only decide which sources go in, and when.
"""
