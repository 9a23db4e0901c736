"""Explaining a whole question set, and saying what to change."""
