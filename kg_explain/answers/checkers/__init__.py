"""The two checkers: a model on this machine, and a chat model on a server."""
