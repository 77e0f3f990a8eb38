"""The screens and flows that review a report, share it and take it back."""
