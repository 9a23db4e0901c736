"""Server addresses, parted from the credentials that users put in them."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from graph_store.errors import InputError


@dataclass(frozen=True)
class Address:
    """Only `name` may be shown or saved: `url` keeps the query, which can hold a key."""

    name: str
    url: str = field(repr=False)
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, given: str) -> Self:
        """Take apart `scheme://user:password@host:port/path?query`.

        >>> Address.parse("bolt://ann:p%40ss@localhost:7687")
        Address(name='bolt://localhost:7687')
        """
        try:
            parts = urlsplit(given.strip())
            # An unescaped "/", "?" or "#" in a password would leave the rest of it in the path.
            valid = parts.hostname and parts.port != 0 and "@" not in parts.path + parts.fragment
            valid = valid and "@" not in parts.query.partition("=")[0]
        except ValueError:
            valid = False
        if not valid:
            raise InputError(
                "The graph's address is not of the form scheme://host:port. "
                "If it holds a password, percent-encode the punctuation in it."
            )
        name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        return cls(
            name,
            f"{name}?{parts.query}" if parts.query else name,
            parts.username and unquote(parts.username),
            parts.password and unquote(parts.password),
        )
