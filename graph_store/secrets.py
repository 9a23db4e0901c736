"""Passwords, keys and signatures that turn up in addresses and in error messages."""

import re

HIDDEN = "***"
_SECRET_NAME = (
    r"(?:[\w-]{0,30}(?:signature|token|secret|password|credential|api[_-]?key|access[_-]?key)"
    r"[\w-]{0,10}|sig|key|pwd|auth|subscription-key)"
)
_LOGIN = re.compile(r"(?<=://)[^\s/@:\"'<>]{0,200}:[^\s/\"'<>]{1,400}(?=@)")
_PARAMETER = re.compile(rf"(?i)((?:[?&;]|%3F|%26){_SECRET_NAME}(?:=|%3D))[^\s&#\"'<>)\]\\]+")
# A digit, or hyphens between its parts, tells a key from a word such as "Bearer authentication".
_KEY = re.compile(
    r"(?<=Bearer )(?=[\w.~+/=-]{0,60}\d|\w{1,30}[-_]\w{1,30}[-_])[\w.~+/=-]{7,}[\w=]"
    r"|(?<![\w-])(?:sk-|AIza)(?=[\w*-]{0,60}[\dA-Z])[\w*-]{12,}"
)
_FIELD = re.compile(rf"(?i){_SECRET_NAME}|authorization|cookie")


def without_secrets(text: str) -> str:
    """The text with the logins and signatures of its addresses hidden, and any bearer key.

    >>> without_secrets("https://ann:pw@files.test/a.pdf?page=2&X-Amz-Signature=9f3")
    'https://***@files.test/a.pdf?page=2&X-Amz-Signature=***'
    """
    return _KEY.sub(HIDDEN, _PARAMETER.sub(rf"\1{HIDDEN}", _LOGIN.sub(HIDDEN, text)))


def is_secret_field(name: str) -> bool:
    """Whether a field of this name is likely to hold a secret. A count of tokens does not."""
    return bool(_FIELD.fullmatch(name.rpartition(".")[2])) and "tokens" not in name.lower()
