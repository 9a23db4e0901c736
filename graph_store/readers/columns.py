"""Which column, or key of a record, holds which part of a fact."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import cast, get_args

from graph_store.errors import InputError
from graph_store.facts import Fact, FactKind, Source, make_fact
from graph_store.memory import Triple
from graph_store.names import fold
from graph_store.phrasing import phrase
from graph_store.readers.context import ReaderContext

PARTS = ("subject", "predicate", "object")
INCOMPLETE = "without a subject, a predicate and an object"

_SURE_PREDICATES = (
    *("predicate", "pred", "predicatelabel", "relation", "relationship", "relationtype"),
    *("relationname", "relationlabel", "relationshiptype", "relationshipname", "rel", "metaedge"),
    *("edge", "edgetype", "edgelabel"),
)
_POSSIBLE_PREDICATES = ("property", "label", "type", "prop", "p", "r")
"""These may as well say something of a node."""
# The first name that a table has wins, so beside "subject" a "source" is the document.
_NAMES = {
    "subject": "subject subj subjectlabel subjectname head headentity headname entity1 node1 "
    "subjectentity sourceentity sourcenode sourcename startnode source src from start sub s h",
    "predicate": " ".join((*_SURE_PREDICATES, *_POSSIBLE_PREDICATES)),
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
_RICH_ROLES = frozenset(
    {"subject_id", "predicate_id", "object_id", "text", "kind", "valid_from", "valid_until"}
)
_PERIOD = ("valid_from", "valid_until")
_ID = re.compile(r"<?\w+:\S+|[PQ]\d+")
_CYPHER_TYPE = re.compile(r"type\(\w+\)", re.IGNORECASE)
GEPHI_TYPES = {"Directed", "Undirected"}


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
    roles = {} if chosen else _query_roles(names)
    free = {name: at for name, at in free.items() if at not in roles.values()}
    for role, spellings in wanted.items():
        if (
            role not in roles
            and (name := next((s for s in spellings if s in free), None)) is not None
        ):
            roles[role] = free.pop(name)
    for part in PARTS:
        if part not in roles and f"{part}_id" in roles and not chosen:
            roles[part] = roles.pop(f"{part}_id")
    if "text" in roles and "passage" not in roles and not has_sources:
        # Alone, a text is what the triple was drawn from, and may be far too long for a prompt.
        roles["passage"] = roles.pop("text")
    if has_sources or roles.keys() >= {"kind", "locator"}:  # As in our own exports.
        roles |= {role: names.index(role) for role in _PERIOD if role in names}
    return roles | _label_roles(names, roles)


def _query_roles(names: tuple[str, ...]) -> dict[str, int]:
    """The parts in Cypher's `a.name, type(r), b.name`, or SPARQL's `?item ?property ?value`."""
    types = [at for at, name in enumerate(names) if _CYPHER_TYPE.fullmatch(name)]
    if len(names) == 3 and len(types) == 1:
        start, end = sorted({0, 1, 2}.difference(types))
        return {"subject": start, "predicate": types[0], "object": end}
    labelled = [at for at, name in enumerate(names) if f"{name}Label" in names]
    if len(labelled) == 3 and plain_name(names[labelled[1]]) in _NAMES["predicate"].split():
        by_name = [plain_name(names[at]) in _NAMES["object"].split() for at in labelled]
        return {} if by_name[0] else dict(zip(PARTS, labelled, strict=True))
    return {}


def _label_roles(names: tuple[str, ...], roles: Mapping[str, int]) -> dict[str, int]:
    """A part may have two columns, as "item" and "itemLabel" are in Wikidata's results."""
    places = {plain_name(name): at for at, name in enumerate(names)}
    found: dict[str, int] = {}
    for part in PARTS:
        stem = plain_name(names[roles[part]]) if part in roles else ""
        pairs = ((stem, f"{stem}label"), (stem, f"{stem}name"), (stem.removesuffix("label"), stem))
        for bare, label in pairs if stem else ():
            if bare != label and bare and bare in places and label in places:
                found |= {f"{part}_bare": places[bare], f"{part}_label": places[label]}
    return found


def take_labels(fields: dict[str, str]) -> None:
    """Where a part has two columns and one holds an id, the other is its label.

    Beside a name, a label is more likely the node's type.
    """
    for part in PARTS:
        bare, label = fields.pop(f"{part}_bare", ""), fields.pop(f"{part}_label", "")
        if _ID.fullmatch(bare):
            fields[part] = label or bare
            fields.setdefault(f"{part}_id", bare)


def check_predicate(
    names: Sequence[str], rows: Sequence[Sequence[str]], file: str, context: ReaderContext
) -> None:
    """Where two columns could each be the predicate, refuse, or say which one was taken."""
    roles = find_roles(tuple(names), context.columns)
    if context.columns or not roles.keys() >= set(PARTS):
        return
    taken = roles["predicate"]
    is_sure = plain_name(names[taken]) in _SURE_PREDICATES
    for at, name in enumerate(names):
        if at in roles.values() or plain_name(name) not in (
            _SURE_PREDICATES if is_sure else _POSSIBLE_PREDICATES
        ):
            continue
        others = {row[at] for row in rows if len(row) > max(at, taken) and row[at] != row[taken]}
        if others - GEPHI_TYPES - {""}:
            ambiguity = f"In {file}, {names[taken]!r} and {name!r} could each be the predicate."
            option = (
                f"--graph-option columns={names[roles['subject']]},{name},{names[roles['object']]}"
            )
            if not is_sure:
                raise InputError(f"{ambiguity} Say which, as in {option}.")
            context.note(f"{ambiguity} The first was taken; for the other, add {option}.")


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
        valid_from=fields.get("valid_from") or None,
        valid_until=fields.get("valid_until") or None,
    )


def triple_of(fields: Mapping[str, str], file: str | None, place: int | str | None) -> Triple:
    """The three labels of a record, and its source."""
    subject, predicate, object = (fields[part] for part in PARTS)
    return Triple(subject, predicate, object, *origin_of(fields, file, place))
