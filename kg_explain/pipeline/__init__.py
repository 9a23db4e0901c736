"""One explanation: prepare, read, test, score, assemble."""
