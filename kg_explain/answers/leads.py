"""Where to look, as far as words and edges show. Whatever is a verdict is left to the checker."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from graph_store.facts import Fact, Source, make_passage
from graph_store.names import mentions
from kg_explain.answers.blocks import final_text
from kg_explain.answers.evidence import items_of, row_values
from kg_explain.answers.findings import Statement
from kg_explain.answers.quantities import quantities
from kg_explain.answers.reader import Reader
from kg_explain.answers.splitting import names_in
from kg_explain.answers.text import roots, terms
from kg_explain.document.claims import Excerpt
from perturb.games.paths import named_nodes, walks_from
from perturb.proofs.hops import Hop

_ANSWERS_TRIED, _PASSAGES_TRIED = 4, 3
_LEAST_SHARED = 0.6


def values_in(reader: Reader, text: str) -> list[str]:
    """The names and numbers of a text that the question does not hold, in the text's order."""
    labels = list(named_nodes(reader.facts, text).values())
    numbers = (text[number.start : number.end] for number in quantities(text))
    others = [v for v in (*names_in(text), *numbers) if not any(mentions(n, v) for n in labels)]
    new = [value for value in (*labels, *others) if terms(value) - terms(reader.question)]
    return sorted(dict.fromkeys(new), key=text.find)


def path_to_answer(reader: Reader, answer: str, ending_in: Collection[int]) -> list[Hop] | None:
    """The facts that state an answer as hops from the question, if the last is one of these."""
    # A second edge between the same two names is a copy of the hop, not a further one.
    by_ends = {
        frozenset(reader.facts[p[0].fact].nodes) or p[0].fact: p
        for p in reversed(reader.check_reply(answer).parts)
    }
    parts = list(by_ends.values())[::-1]
    left = {e.fact: e for e in (max(p, key=lambda e: e.fact in ending_in) for p in parts)}
    path: list[Hop] = []
    while left:
        hop = next(_next_hops(reader, final_text(answer), left, path), None)
        if hop is None:
            return None
        path.append(hop)
        del left[hop.fact]
    return path if path and path[-1].fact in ending_in else None


def overlooked_facts(reader: Reader) -> list[int]:
    """For a refusal, the facts that do answer the question, if a likely answer checks out."""
    facts, asked = reader.facts, roots(reader.question)

    def relations_on(indices: Collection[int]) -> int:
        return len(asked & roots(" ".join(facts[index].predicate for index in indices)))

    walks = sorted(walks_from(facts, reader.topic), key=lambda w: -relations_on(w.facts))
    ends = [facts[walk.facts[-1]].nodes[walk.nodes[-1]] for walk in walks]
    rows = [row_values(item) for f in facts[:2] for item in items_of(f)[:1] if item.kind == "row"]
    prose = sorted((f for f in facts if not f.cells), key=lambda f: -len(asked & roots(f.text)))
    named = [value for fact in prose[:1] for value in values_in(reader, fact.text)]
    tried = list(dict.fromkeys([*ends, *rows, *named]))[:_ANSWERS_TRIED]
    found = reader.against(facts, [Statement(text, is_reply=True) for text in tried])
    return next(([p[0].fact for p in f.parts] for f in found if f.is_supported), [])


def source_of(fact: Fact, text: str) -> Source | None:
    """Where a fact came from, with the sentence of its passage that has most of these words."""
    wanted = roots(text) | (roots(fact.object) if fact.is_edge else frozenset())
    for source in [s for s in fact.sources if s.passage and fact.kind != "passage"][
        :_PASSAGES_TRIED
    ]:
        sentences = items_of(make_passage(source.passage or ""))
        if fact.is_edge:
            ends = roots(fact.subject), roots(fact.object)
            near = [s for s in sentences if all(end & s.roots for end in ends)]
        else:
            near = [s for s in sentences if len(wanted & s.roots) >= _LEAST_SHARED * len(wanted)]
        if near:
            best = max(near, key=lambda s: (len(wanted & s.roots), -len(s.text)))
            return replace(source, passage=best.text.rpartition(" … ")[2])
    return next((replace(source, passage=None) for source in fact.sources), None)


def _next_hops(
    reader: Reader, answer: str, left: dict[int, Excerpt], path: list[Hop]
) -> Iterator[Hop]:
    for index, excerpt in left.items():
        fact = reader.facts[index]
        names = list(fact.nodes.values()) if fact.is_edge else []
        names = names or [
            *fact.nodes.values(),
            *names_in(excerpt.text),
            *values_in(reader, excerpt.text),
        ]
        ahead = [other.text for other in left.values() if other is not excerpt] or [answer]
        for start in (n for n in names if mentions(path[-1].end if path else reader.question, n)):
            ends = (n for n in names if n != start and any(mentions(text, n) for text in ahead))
            yield from (Hop(index, path[-1].end if path else start, end) for end in ends)
