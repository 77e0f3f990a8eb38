"""Builds, redacts, fits and renders reports. It never sees a transcript."""
