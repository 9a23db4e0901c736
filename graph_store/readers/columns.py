"""Which column, or key of a record, holds which part of a fact."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import cast, get_args

from graph_store.facts import Fact, FactKind, Source, make_fact
from graph_store.memory import Triple
from graph_store.names import fold
from graph_store.phrasing import phrase

PARTS = ("subject", "predicate", "object")
INCOMPLETE = "without a subject, a predicate and an object"
RELATED = "related to"
"""The predicate of an edge that has none."""

# The first name that a table has wins, so beside "subject" a "source" is the document.
_NAMES = {
    "subject": "subject subj subjectlabel subjectname head headentity headname entity1 node1 "
    "subjectentity sourceentity sourcenode sourcename startnode source src from start sub s h",
    "predicate": "predicate pred predicatelabel relation relationship relationtype relationname "
    "relationlabel relationshiptype rel edge edgetype edgelabel property label type p r",
    "object": "object obj objectlabel objectname tail tailentity tailname entity2 node2 "
    "objectentity targetentity targetnode targetname endnode target dst destination to end o t",
    "subject_id": "subjectid headid",
    "predicate_id": "predicateid relationid",
    "object_id": "objectid tailid",
    "document": "document sourcedocument source sources doc docid documentid file filepath "
    "filename provenance url",
    "locator": "locator chunkid page",
    "passage": "passage evidence sentence sourcetext context quote chunk",
    "text": "text",
    "kind": "kind",
}
_RICH_ROLES = frozenset({"subject_id", "predicate_id", "object_id", "text", "kind"})


def plain_name(name: str) -> str:
    """A column's name without case, spaces, punctuation or a note in brackets."""
    return fold(re.sub(r"\(.*\)$", "", name)).replace(" ", "")


@lru_cache(maxsize=256)
def find_roles(names: tuple[str, ...], chosen: tuple[str, ...] | None = None) -> dict[str, int]:
    """The position of each role among `names`. `chosen` names the three parts outright."""
    free = {plain_name(name): at for at, name in reversed(list(enumerate(names)))}
    wanted = {role: spellings.split() for role, spellings in _NAMES.items()}
    wanted.update((part, [plain_name(n)]) for part, n in zip(PARTS, chosen or (), strict=False))
    has_sources = "sources" in free
    roles = {}
    for role, spellings in wanted.items():
        if (name := next((s for s in spellings if s in free), None)) is not None:
            roles[role] = free.pop(name)
    for part in PARTS:
        if part not in roles and f"{part}_id" in roles and not chosen:
            roles[part] = roles.pop(f"{part}_id")
    if "text" in roles and "passage" not in roles and not has_sources:
        # Alone, a text is what the triple was drawn from, and may be far too long for a prompt.
        roles["passage"] = roles.pop("text")
    return roles


def names_parts(names: Sequence[str], chosen: tuple[str, ...] | None = None) -> bool:
    """Whether these names include a subject, a predicate and an object."""
    return find_roles(tuple(names), chosen).keys() >= set(PARTS)


def is_rich(roles: Iterable[str]) -> bool:
    """Whether facts with these roles are more than three labels and a source."""
    return not _RICH_ROLES.isdisjoint(roles)


def origin_of(
    fields: Mapping[str, str], file: str | None, place: int | str | None
) -> tuple[str | None, int | str | None, str | None]:
    """The source that a record gives, or else its own place in its file."""
    passage = fields.get("passage") or None
    if document := fields.get("document"):
        return document, fields.get("locator") or None, passage
    return file or (passage and "given passages"), fields.get("locator") or place, passage


def fact_of(fields: Mapping[str, str], sources: Iterable[Source]) -> Fact:
    """The fact whose roles have these values."""
    kind, text = fields.get("kind"), fields.get("text")
    is_worded = text and text != phrase(fields["subject"], fields["predicate"], fields["object"])
    return make_fact(
        fields["subject"],
        fields["predicate"],
        fields["object"],
        subject_id=fields.get("subject_id"),
        predicate_id=fields.get("predicate_id"),
        object_id=fields.get("object_id"),
        text=text if is_worded else None,
        kind=cast(FactKind, kind) if kind in get_args(FactKind) else "relation",
        sources=sources,
    )


def triple_of(fields: Mapping[str, str], file: str | None, place: int | str | None) -> Triple:
    """The three labels of a record, and its source."""
    subject, predicate, object = (fields[part] for part in PARTS)
    return Triple(subject, predicate, object, *origin_of(fields, file, place))
