"""What must stay the same for results to share a folder."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any

from graph_store.facts import Fact, has_own_text
from graph_store.store import Step, Store
from kg_explain.audits.result import Result
from kg_explain.pipeline.checkers import chat_checker_name
from kg_explain.pipeline.explainer import Explainer
from kg_explain.settings import DEFAULT_ENCODER, DEFAULT_MODEL

# These change how fast results come, not what they are.
NO_EFFECT = {
    "checker_max_tokens",
    "cache",
    "concurrency",
    "timeout",
    "device",
    "base_url",
    "checker_url",
    "price",
    "labels",  # Corrections grow from day to day, and finished verdicts stand.
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_FACTS_PER_STEP = 2000


def identity(explainer: Explainer, traces: bool) -> dict[str, Any]:
    """The settings, the models, the functions by name, and the graph's fingerprint."""
    settings = explainer.settings
    functions = {
        "model": explainer.generator,
        "retriever": explainer.retriever,
        "same": explainer.own_same,
    }
    built_in = not traces and explainer.retriever is None
    return {
        **settings.model_dump(exclude=NO_EFFECT),
        "model": _model_name(explainer),
        "checker": settings.checker or chat_checker_name(settings),
        "hosted_checker": settings.checker_url is not None,
        "hosted": settings.base_url is not None,
        "encoder": settings.encoder or (DEFAULT_ENCODER if built_in else None),
        "retriever": "built-in" if built_in else "traces",
        "graph": None if explainer.store is None else fingerprint(explainer.store),
        **{
            name: getattr(function, "__name__", type(function).__name__)
            for name, function in functions.items()
            if function is not None
        },
    }


def _model_name(explainer: Explainer) -> str | None:
    """With no --model, a server answers with its only model, which may be another tomorrow."""
    settings = explainer.settings
    if settings.model or settings.depth == "read":
        return settings.model
    return str(explainer.model().identity["name"]) if settings.base_url else DEFAULT_MODEL


def fingerprint(store: Store) -> str:
    """The facts of a file, wherever it lies; for a graph on a server, only its counts."""
    if "://" in store.name:
        stats = store.stats()
        return f"{stats.facts} facts, {stats.entities} entities on a server"
    count = digest = 0
    for fact in store.facts():
        count += 1
        content = f"{fact.id}{_lasting_text(fact)}".encode()
        digest ^= int.from_bytes(hashlib.sha256(content).digest()[:6])
    return f"{count} facts, digest {digest:012x}"


def _lasting_text(fact: Fact) -> str:
    """Folders hold digests of triples phrased this way, so it must never follow the prompt's."""
    if has_own_text(fact):
        return fact.text
    relation = fact.predicate
    if relation.isidentifier() and not relation.istitle():
        relation = _CAMEL_HUMP.sub(" ", relation).lower()
    relation = " ".join(relation.replace("_", " ").split())
    return f"{fact.subject} {relation} {fact.object}.".replace("_", " ")


def with_renamed_sources(store: Store, results: Iterable[Result]) -> Iterator[str]:
    """The keys of the results that hold a fact for which the graph now gives other sources."""
    known: dict[str, set[str]] = {}
    followed: set[Step] = set()
    for result in results:
        steps = {Step(use.subject_id, use.predicate_id, True) for use in result.facts} - followed
        followed |= steps
        for facts in store.follow(sorted(steps), _FACTS_PER_STEP).values() if steps else ():
            known |= {fact.id: {source.document for source in fact.sources} for fact in facts}
        if any(use.id in known and known[use.id] != set(use.sources) for use in result.facts):
            yield result.key
