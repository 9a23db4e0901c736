"""Tracing servers: reading their runs, and writing results back."""
