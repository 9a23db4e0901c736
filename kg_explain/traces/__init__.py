"""Logs in: every format to one trace, and each fact found in its prompt."""
