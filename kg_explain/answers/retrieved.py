"""Whether the evidence gives a known answer to the question, and does not merely name it."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.grounding import Path, likely_answers, paths_to
from kg_explain.answers.query import Query
from kg_explain.answers.words import are_variants, terms

_STATES = 0.5
_SENTENCES = 3


def facts_giving(query: Query, value: str) -> list[int] | None:
    """The facts that give `value` as the answer: none if they do not, None if that is unclear."""
    wanted = terms(value)
    naming = [excerpt for excerpt in query.index.excerpts if wanted <= excerpt.terms]
    if not naming:
        return []
    paths = list(paths_to(query, query.index.excerpts, value))
    direct = next((path for path in paths if not _turns_aside(query, path)), None)
    if direct is not None:
        premise = [excerpt for excerpt, _ in direct]
        if _covers_question(query, premise) or _entails(query, premise, value):
            return list(dict.fromkeys(excerpt.fact for excerpt in premise))
        return [] if _answers_otherwise(query, wanted) else None
    # A passage may name its subject in one sentence, and go on with a pronoun.
    for excerpt in (e for e in naming if not e.triple):
        own = [e for e in query.index.excerpts if e.fact == excerpt.fact]
        about = [e for e in own if any(terms(name) <= e.terms for name in query.subjects)]
        if about:
            is_stated = _entails(query, [*about[:_SENTENCES], excerpt], value)
            return [excerpt.fact] if is_stated else None
    return None if paths and not likely_answers(query) else []


def _turns_aside(query: Query, path: Path) -> bool:
    """Whether it crosses to a peer by what the two share, though the question asks for no such."""
    for (first, hop), (second, _) in pairwise(path):
        shared = (first.terms & second.terms) - terms(hop.end)
        ours, theirs = query.facts[first.fact], query.facts[second.fact]
        goes_on = ours.object_id == theirs.subject_id or ours.subject_id == theirs.object_id
        is_alike = ours.predicate == theirs.predicate
        if shared and is_alike and not goes_on and not _held(query.relations, shared):
            return True
    return False


def _covers_question(query: Query, excerpts: Sequence[Excerpt]) -> bool:
    held = _held(query.relations, {term for excerpt in excerpts for term in excerpt.terms})
    has_the_point = query.last_relation <= held and 2 * len(held) >= len(query.relations)
    return held == query.relations or (has_the_point and bool(query.subjects))


def _answers_otherwise(query: Query, wanted: frozenset[str]) -> bool:
    likely = likely_answers(query)
    excerpts = [excerpt for excerpt in query.index.excerpts if excerpt.fact in likely]
    is_other = not any(wanted <= excerpt.terms for excerpt in excerpts)
    return bool(likely) and is_other and _covers_question(query, excerpts)


def _entails(query: Query, premise: Sequence[Excerpt], value: str) -> bool:
    claim = query.answered(value)
    judged = query.checker.judge(query.index.premise(premise, claim), claim)
    return judged is not None and judged.states >= _STATES


def _held(asked: Collection[str], held: Collection[str]) -> set[str]:
    return {term for term in asked if any(are_variants(term, other) for other in held)}
