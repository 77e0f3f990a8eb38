"""What must not be kept: the work of a pause, and sessions that are forgotten or too old."""
