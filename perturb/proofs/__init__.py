"""The sufficient, linking and necessary sets of one answer, and its verdict."""
