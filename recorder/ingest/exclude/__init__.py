"""Keeps what `capture.exclude` covers out of the vault."""
