"""Readers of graph files, and of the tables and JSON that other inputs come in."""
