"""Trains the local checker's adapter. See docs/architecture.md."""
