"""Joins the parts. The command line and the window both call this layer."""
