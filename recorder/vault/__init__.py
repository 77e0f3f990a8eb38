"""The only truth: a byte-exact copy of each session, and what the person chose to leave out."""
