"""The analyses of depth deep, which can also be run one at a time on a saved explanation."""
