"""The built-in report host."""
