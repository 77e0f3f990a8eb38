"""The use cases that join several parts."""
