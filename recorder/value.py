"""The base of everything that the index stores."""

from msgspec import Struct


class Value(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Immutable, and stored compactly: changing a subclass's fields changes the index format."""
