"""Errors as a page may show them."""

import re

_FOLDERS = re.compile(
    r"""(?<![^\s"'(])(?:~?/|[A-Za-z]:\\)(?:(?:[^\s/\\]+(?<![.,:]) ){0,2}[^\s/\\]+[/\\])+"""
)


def without_folders(message: str) -> str:
    """Each absolute path cut to its last name: where the server keeps things is its own affair.

    >>> without_folders("Cannot read /home/me/My Graphs/kb.ttl. Ask http://localhost/v1/chat.")
    'Cannot read kb.ttl. Ask http://localhost/v1/chat.'
    """
    return _FOLDERS.sub("", message)
