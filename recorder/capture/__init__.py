"""Holds only the process that the hook starts. Installed hooks name it, so it cannot move."""
