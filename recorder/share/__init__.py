"""Takes finished reports to their destinations."""
