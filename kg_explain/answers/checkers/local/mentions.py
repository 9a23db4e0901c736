"""Which things of the evidence a claim names."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from graph_store.stop_words import FUNCTION_WORDS
from kg_explain.answers.evidence import IndexedEvidence, Item, plain_name
from kg_explain.answers.findings import CONTEXT_MARK, Statement
from kg_explain.answers.quantities import Quantity, is_date, magnitude, quantities
from kg_explain.answers.text import Word, name_roots, roots, words

Place = Literal["own", "context", "question"]

_LONGEST_NAME = 14
_MOST_MENTIONS = 24
_MOST_NAMESAKES = 3
_LONGEST_REPLY, _BARE_WORDS = 400, 4


@dataclass(frozen=True)
class Mention:
    """Some words of a claim, and the nodes that they may mean."""

    nodes: frozenset[str]
    place: Place
    """In the claim's own words, in its lead-in, or only in the question."""
    is_value: bool = False
    """A number or a date. Two facts that share one are not linked by it."""


class BoundClaim:
    """A statement, with the names and numbers in it found in the evidence."""

    def __init__(self, evidence: IndexedEvidence, question: str, statement: Statement) -> None:
        self.evidence, self.question, self.is_reply = evidence, question, statement.is_reply
        self.labels = statement.labels
        context, _, own = statement.text.rpartition(CONTEXT_MARK)
        if statement.is_reply:
            context, own = question, statement.text[:_LONGEST_REPLY]
        self.written = own
        """Its own words as the answer has them."""
        self.own, self.context = plain_name(own), plain_name(context)
        self.roots = roots(f"{self.context} {self.own}")
        self.numbers: list[Quantity] = []
        """Those of its own numbers that are no part of a name."""
        found: dict[frozenset[str], Mention] = {}
        places: dict[Place, str] = {"own": self.own, "context": self.context}
        for place, text in {**places, "question": plain_name(question)}.items():
            for mention in self._mentions_in(text, place):
                found.setdefault(mention.nodes, mention)
        self.mentions = list(found.values())[:_MOST_MENTIONS]

    @cached_property
    def names(self) -> list[Mention]:
        """The mentions of entities."""
        return [mention for mention in self.mentions if not mention.is_value]

    @cached_property
    def nodes(self) -> frozenset[str]:
        """All that the statement itself names."""
        return frozenset(n for m in self.mentions if m.place != "question" for n in m.nodes)

    @cached_property
    def relation_roots(self) -> frozenset[str]:
        """Its roots that are in no name, and so may say how the names relate."""
        labels = (self.evidence.labels[node] for node in self.nodes)
        return self.roots - frozenset().union(*map(roots, labels))

    @cached_property
    def asked_names(self) -> frozenset[str]:
        """The roots of the question's names. If it has no capitals, any of its words may be one."""
        return name_roots(self.question) or roots(self.question)

    @cached_property
    def to_join(self) -> list[Mention]:
        """The mentions that facts must join. One that names two things needs no question."""
        stated = [mention for mention in self.mentions if mention.place != "question"]
        return stated if len(stated) > 1 and not self.answers_question else self.mentions

    @cached_property
    def topic(self) -> list[str]:
        """The names that the question has and the statement lacks."""
        names = (mention for mention in self.to_join if not mention.is_value)
        asked = (m for m in names if m.place == "question" and m.nodes.isdisjoint(self.nodes))
        return list(dict.fromkeys(self.evidence.labels[min(m.nodes)] for m in asked))[:2]

    @property
    def answers_question(self) -> bool:
        """Whether it is read with the question, and not by itself."""
        return self.is_reply or self.context == plain_name(self.question)

    @property
    def is_bare_or_reply(self) -> bool:
        """Whether all that counts of it is the answer that it gives."""
        return self.is_reply or (self.answers_question and len(words(self.own)) <= _BARE_WORDS)

    def asks_twice(self, item: Item) -> bool:
        """Whether it may speak of peers: only a question that names their relation does."""
        return self.answers_question and not roots(item.relation).isdisjoint(self.roots)

    def _mentions_in(self, text: str, place: Place) -> Iterator[Mention]:
        found, rest, at = words(text), list[Word](), 0
        in_names: set[int] = set()
        while at < len(found):
            length, nodes = self._longest_name(found[at : at + _LONGEST_NAME], text)
            if nodes:
                is_value = magnitude(self.evidence.labels[min(nodes)]) is not None
                yield Mention(frozenset(nodes), place, is_value)
                if not is_value and any(not word.is_number for word in found[at : at + length]):
                    in_names.update(word.start for word in found[at : at + length])
            else:
                rest.append(found[at])
            at += length
        yield from self._partial_names(rest, text, place)
        numbers = [number for number in quantities(text) if number.start not in in_names]
        self.numbers += numbers if place == "own" else []
        for number in numbers[:_MOST_MENTIONS]:
            if nodes := {n for n, value in self.evidence.numeric_nodes if number.equals(value)}:
                yield Mention(frozenset(nodes), place, is_value=True)

    def _longest_name(self, ahead: tuple[Word, ...], text: str) -> tuple[int, set[str]]:
        for length in range(len(ahead), 0, -1):
            spelt = tuple(word.key for word in ahead[:length])
            is_small = length == 1 and spelt[0] in FUNCTION_WORDS
            if length == 1 and (ahead[0].is_number or (is_small and not _is_marked(ahead[0]))):
                break
            if nodes := self.evidence.named.get(spelt):
                return length, nodes
        return 1, set()

    def _partial_names(self, rest: list[Word], text: str, place: Place) -> Iterator[Mention]:
        """Names of which the text has a part: a surname, a plural, or a date in another order."""
        evidence, held = self.evidence, roots(text)
        taken: set[str] = set()
        for word in rest:
            for root in roots(text[word.start : word.end]) - taken:
                shares = {
                    node: (len(own & held) / len(own), len(own & held))
                    for node in evidence.nodes_by_root.get(root, ())
                    if (own := roots(evidence.labels[node]))
                }
                best = max(shares.values(), default=(0, 0))
                nodes = sorted(node for node in shares if shares[node] == best)
                is_date_part = bool(nodes) and is_date(evidence.labels[nodes[0]])
                least = (
                    1.0 if word.is_number or is_date_part else 0.0 if word.is_capitalised else 0.5
                )
                if (
                    nodes
                    and best[0] >= least
                    and len(nodes) <= _MOST_NAMESAKES
                    and not (word.is_number and best[1] < 2)
                ):
                    taken |= roots(evidence.labels[nodes[0]])
                    is_value = magnitude(evidence.labels[nodes[0]]) is not None
                    yield Mention(frozenset(nodes), place, is_value)


def _is_marked(word: Word) -> bool:
    """Whether a small word is written as a name is, as in "grade A" or "the US"."""
    return word.is_capitalised and word.start > 0
