"""Records coding agents' sessions, and builds and shares their reports."""

__version__ = "0.3.0"
