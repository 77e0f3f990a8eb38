"""Widgets draw and post messages; they hold no rules."""
