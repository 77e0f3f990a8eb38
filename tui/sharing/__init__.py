"""The screens and flows that preview a report, share it and take it back."""
