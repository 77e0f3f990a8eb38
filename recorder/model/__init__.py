"""The values that all parts share. Nothing here reads a file, a clock or a socket."""

from msgspec import Struct


class Value(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Immutable, and stored compactly: changing a subclass's fields changes the index format."""
