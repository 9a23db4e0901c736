"""Explaining long answers claim by claim: reading on public data, and testing on known writers."""
