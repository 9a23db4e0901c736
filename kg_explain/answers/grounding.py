"""Whether facts state a short answer to the question: as a path from its entities, or in words."""

import re
from collections.abc import Collection, Iterator, Sequence

from kg_explain.answers.equivalence import same_text
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.query import Query, final_text, list_items
from kg_explain.answers.words import are_variants, content, denies, keys, names, numbers, terms
from perturb.games.paths import MAX_HOPS
from perturb.proofs.hops import Hop

Path = tuple[tuple[Excerpt, Hop], ...]

_PATHS_PER_HOP = 2000
_STATES, _CONTRADICTS = 0.5, 0.9
_ASKS_COUNT = re.compile(r"\b(?:how many|number of)\b", re.I)


def answer_values(query: Query, answer: str) -> list[str]:
    """The names or numbers that a short answer gives; none for a yes, a no or plain words."""
    if query.polarity(answer) is not None:
        return []
    if (bare := query.bare(answer)) is not None:
        is_list = not query.is_label(bare) and " and " in bare
        return list_items(bare) if is_list else [bare]
    focus = query.focus(query.main_statement(answer))
    return [focus] if focus else []


def states_answer(query: Query, facts: Collection[int], answer: str) -> bool | None:
    """Whether these facts state the answer to the question; None when that cannot be told."""
    excerpts = [excerpt for excerpt in query.index.excerpts if excerpt.fact in facts]
    values = [value for value in answer_values(query, answer) if terms(value) - query.asked]
    is_bare = query.bare(answer) is not None
    claim = query.answered(query.bare(answer) or "") if is_bare else query.main_statement(answer)
    if not is_bare and query.leans_on_question(answer):
        claim = query.answered(final_text(answer).rstrip("."))

    def by_checker(*, against: bool | None) -> bool | None:
        """True if entailed; `against` if the facts are silent; False if they contradict it."""
        if not excerpts or (is_bare and query.rules_only):
            return None
        wanted = query.index.terms_of(claim)
        nearest = query.index.ranked(wanted, facts)[: MAX_HOPS + 1] or excerpts[:1]
        judged = query.checker.judge(query.index.premise(nearest, claim), claim)
        if judged is None:
            return None
        return judged.states >= _STATES or (
            False if judged.contradicts >= _CONTRADICTS else against
        )

    if query.subjects and not any(_touches(e, name) for e in excerpts for name in query.subjects):
        return False
    if _ASKS_COUNT.search(query.question) and is_bare:
        count = keys(query.bare(answer) or "")
        if not any(set(count) <= e.terms for e in excerpts):
            return count == [str(len(facts))] or None
    if not values:
        return _confirms(query, excerpts, answer) or by_checker(against=None)
    paths = [next(paths_to(query, excerpts, value), None) for value in values]
    if None in paths:
        # "Old Marley" may or may not be Jacob Marley.
        last = {content(value)[-1].term for value in values if len(content(value)) > 1}
        alike = any(last & e.terms and not _gives(e, v) for e in excerpts for v in values)
        is_named = all(any(_gives(e, value) for e in excerpts) for value in values)
        is_open = alike or (is_named and not query.subjects)
        return by_checker(against=None) or None if is_open else False
    if _skips_a_relation(
        query, [excerpt for path in paths for excerpt, _ in path or ()], values[0]
    ):
        return by_checker(against=False)
    return True if is_bare else by_checker(against=True)


def paths_to(query: Query, excerpts: Sequence[Excerpt], value: str) -> Iterator[Path]:
    """The paths from a name of the question to a value, those with most of its words first."""
    found = [path for path in _walk(query, excerpts) if _gives(path[-1][0], value, path[-1][1])]
    if not query.subjects:
        on_topic = (e for e in excerpts if not query.asked or _matched(query.asked, e.terms))
        found = [((e, Hop(e.fact, "", value)),) for e in on_topic if _gives(e, value)]
    found.sort(key=lambda path: (-_relations_on(query, path), len(path)))
    return ((*path[:-1], (path[-1][0], path[-1][1]._replace(end=value))) for path in found)


def likely_answers(query: Query) -> list[int]:
    """The facts that hold what the question asks for, as far as its words show."""
    excerpts = query.index.excerpts
    paths = sorted(_walk(query, excerpts), key=lambda p: (-_relations_on(query, p), len(p)))
    for path in paths[:1]:
        is_new = terms(path[-1][1].end) - query.asked
        if is_new and 2 * _relations_on(query, path) >= max(len(query.relations), 1):
            return list(dict.fromkeys(hop.fact for _, hop in path))
    # The rows that a query returned name nothing of the question: they are its result.
    rows = [e.fact for e in excerpts if query.facts[e.fact].text.lstrip().startswith(("{", "["))]
    return list(dict.fromkeys(rows)) if not paths and len(rows) == len(excerpts) else []


def _walk(query: Query, excerpts: Sequence[Excerpt]) -> Iterator[Path]:
    """Triples join by their ends' ids, and a sentence joins the names in it."""
    by_term: dict[str, list[Excerpt]] = {}
    for excerpt in excerpts:
        for term in excerpt.terms | terms(excerpt.about):
            by_term.setdefault(term, []).append(excerpt)
    frontier: list[tuple[Path, str, str | None]] = [((), name, None) for name in query.subjects]
    for _ in range(MAX_HOPS):
        farther: list[tuple[Path, str, str | None]] = []
        for path, name, node in frontier:
            last = content(name)[-1:]
            seen = {e for e, _ in path}
            for excerpt in by_term.get(last[0].term, []) if last else excerpts:
                if excerpt in seen or len(farther) >= _PATHS_PER_HOP:
                    continue
                for end, end_id in _crossings(query, excerpt, name, node):
                    farther.append(((*path, (excerpt, Hop(excerpt.fact, name, end))), end, end_id))
        yield from (path for path, _, _ in farther)
        frontier = [step for step in farther if step[1]]


def _crossings(
    query: Query, excerpt: Excerpt, name: str, node: str | None
) -> list[tuple[str, str | None]]:
    fact = query.facts[excerpt.fact]
    if excerpt.triple:
        ends = [(fact.subject, fact.subject_id), (fact.object, fact.object_id)]
        here = [key == node if node else _is_called(label, name) for label, key in ends]
        return [ends[1 - side] for side in (0, 1) if here[side]]
    if not _touches(excerpt, name):
        return []
    others = [*names(excerpt.text, query.is_name), *fact.nodes.values(), *numbers(excerpt.text)]
    return [(o, None) for o in dict.fromkeys([*others, ""]) if not _is_called(o, name)]


def _is_called(label: str, name: str) -> bool:
    """Whether two names are equal, or one is the other's last word alone."""
    ours, theirs = keys(label), keys(name)
    short, full = sorted((ours, theirs), key=len)
    return ours == theirs or (len(short) == 1 and short == full[-1:] and short[0].isalpha())


def _touches(excerpt: Excerpt, name: str) -> bool:
    if excerpt.triple:
        return any(_is_called(end, name) for end in excerpt.triple[::2])
    held = excerpt.terms | terms(excerpt.about)
    by_surname = any(_is_called(other, name) for other in names(excerpt.text, bool))
    return by_surname or frozenset() < terms(name) <= held


def _gives(excerpt: Excerpt, value: str, hop: Hop | None = None) -> bool:
    """Whether an excerpt has the value: for a triple on a path, at the end that it leads to."""
    if not excerpt.triple:
        return _touches(excerpt, value) and not denies(excerpt.text)
    ends = [hop.end] if hop else excerpt.triple[::2]
    placed = value.partition(", ")[0]
    wanted = terms(placed)
    return any(_is_called(end, placed) or (wanted and wanted <= terms(end)) for end in ends)


def _matched(asked: Collection[str], held: Collection[str]) -> set[str]:
    """The terms that are held in some form, as "direct" is in "director"."""
    return {term for term in asked if any(are_variants(term, other) for other in held)}


def _relations_on(query: Query, path: Path) -> int:
    return len(_matched(query.relations, {term for e, _ in path for term in e.terms}))


def _skips_a_relation(query: Query, used: Sequence[Excerpt], value: str) -> bool:
    """Whether the question names a relation that the evidence has at this path, and it lacks."""
    missing = query.relations - _matched(query.relations, {t for e in used for t in e.terms})
    ends = {
        end for excerpt in used for end in (excerpt.triple or ())[::2] if not same_text(end, value)
    }
    for other in query.index.excerpts:
        if other.triple and other.triple[0] in ends and _matched(missing, terms(other.triple[1])):
            # "Born on" is no rival of "place of birth", and a second way to one entity is none.
            is_twin = any(e.triple and {*e.triple[::2]} == {*other.triple[::2]} for e in used)
            if not is_twin and bool(numbers(other.triple[2])) == bool(numbers(value)):
                return True
    return False


def _confirms(query: Query, excerpts: Sequence[Excerpt], answer: str) -> bool:
    """A yes is stated by facts that hold every word of the question and deny nothing."""
    held = {term for excerpt in excerpts for term in excerpt.terms}
    is_plain = not any(denies(e.text) for e in excerpts) and not denies(query.question)
    return (
        query.polarity(answer) is True and is_plain and _matched(query.asked, held) == query.asked
    )
