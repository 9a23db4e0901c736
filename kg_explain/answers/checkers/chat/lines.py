"""The chat model's reply, as lines of JSON. What cannot be read is left out, and asked again."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from kg_explain.answers.findings import Support
from kg_explain.document.claims import AsideKind, Basis

Said = bool | float | str


class Check(BaseModel):
    """A computation, and what the claim says that it gives."""

    model_config = ConfigDict(allow_inf_nan=False)

    what: str = ""
    sql: str
    op: Literal["=", "!=", "<", "<=", ">", ">="] = "="
    says: Said | list[Said]


class Line(BaseModel):
    """The model's proposal for some words of the answer, or for the statement with this `id`."""

    id: str = ""
    words: str = ""
    statement: str = ""
    main: bool = False
    aside: AsideKind | None = None
    verdict: Support | None = None
    basis: Basis | None = None
    facts: list[int] = []
    copies: list[int] = []
    against: list[int] = []
    quotes: list[str] = []
    checks: list[Check] = []
    refuses: bool | None = None


def lines_of(reply: str) -> Iterator[Line]:
    """Each whole object, also where the model put them in a list or a code fence."""
    decoder, at = json.JSONDecoder(strict=False), reply.find("{")
    while at >= 0:
        end = at + 1
        with suppress(ValueError, RecursionError):
            given, end = decoder.raw_decode(reply, at)
            if given.keys().isdisjoint(Line.model_fields):
                end = at + 1
            else:
                yield from _valid({key: v for key, v in given.items() if v not in (None, "")})
        at = reply.find("{", end)


def _valid(given: dict[str, object]) -> Iterator[Line]:
    if isinstance(quotes := given.get("quotes"), dict):
        given["quotes"] = [q for v in quotes.values() for q in (v if isinstance(v, list) else [v])]
    with suppress(ValidationError):
        yield Line.model_validate(given)
