"""Errors meant for a user. Each message is one line that names the cause and the fix."""


class KGExplainError(Exception):
    """The root of every error meant for a user."""


class InputError(KGExplainError):
    """The user's file, option or question cannot be used as given (exit status 2)."""


class ServiceError(KGExplainError):
    """A model, a server or the disk failed while we worked (exit status 1)."""
