"""The real daemon at a simulated door."""
