"""The hook: its script, installing it, and the spool that it fills."""
