"""What an answer says once its wording is set aside."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from graph_store.facts import Fact
from graph_store.names import fold
from kg_explain.answers.citations import without_citations
from kg_explain.answers.sentences import sentence_bounds
from perturb.paths import named_nodes
from perturb.sameness import answer_words, same_text

_SHORT_ANSWER_WORDS = 3
_SHARED_WORDS = 0.6
_FILLER_WORDS = """
about according also and answer answers appears are as at based be been believe but by can
certainly context course did do does evidence fact facts for from given had has have he her here
his i in indeed information is it its know known mentioned my of on or provided question s said
say says see seems she so stated states sure that their there these they think this those to was
we well were what which who with would you
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|neither|none|\w+n t)\b")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CAPITALISED = re.compile(r"(?<=[\w,:] )[^\W\d_]\w+")


@dataclass(frozen=True)
class Gist:
    """The parts of a text that are not already in the question."""

    entities: frozenset[str]
    """Every node that it names."""
    conclusions: frozenset[str]
    """Those nodes, less any that a sentence only passes through on its way to another."""
    names: frozenset[str]
    """Capitalised words that are no node's name."""
    numbers: frozenset[str]
    words: frozenset[str]
    denies: bool

    def contradicts(self, other: "Gist") -> bool:
        """Whether one denies and the other does not, or they give other names or numbers."""
        return (
            self.denies != other.denies
            or bool(self.names and other.names and not self.names & other.names)
            or not (self.numbers <= other.numbers or other.numbers <= self.numbers)
        )


class GistReader:
    """Reads answers to one question against its evidence."""

    def __init__(self, question: str, facts: Sequence[Fact], topic: Collection[str]) -> None:
        self._facts = facts
        self._question = question
        self._asked = set(fold(question).split())
        self._topic = set(topic)
        self._neighbours = _neighbours(facts)
        self._distance = _distances(self._neighbours, self._topic)
        self._gists: dict[str, Gist] = {}

    def same_entities(self, first: str, second: str) -> bool:
        """Whether two answers name the same nodes; by their text where neither names any."""
        ours, theirs = self.gist(first).entities, self.gist(second).entities
        return ours == theirs if ours or theirs else same_text(first, second)

    def same_gist(self, first: str, second: str) -> bool:
        """Short answers must be equal; sentences must reach the same conclusions."""
        first, second = without_citations(first), without_citations(second)
        if same_text(first, second):
            return True
        if self._is_short(first) and self._is_short(second):
            return False
        ours, theirs = self.gist(first), self.gist(second)
        if ours.contradicts(theirs):
            return False
        if ours.conclusions or theirs.conclusions:
            return ours.conclusions == theirs.conclusions
        if _says_yes(first) and _says_yes(second):
            return True
        total = len(ours.words) + len(theirs.words)
        if not total or len(sentence_bounds(first)) > 1:
            return self._same_sentences(first, second)
        return 2 * len(ours.words & theirs.words) >= _SHARED_WORDS * total

    def states(self, answer: str, claim: str) -> bool:
        """Whether `answer` still makes `claim`, a part of another answer."""
        if fold(claim) and f" {fold(claim)} " in f" {fold(answer)} ":
            return True
        wanted = self.gist(claim)
        for start, end in sentence_bounds(answer):
            found = self.gist(answer[start:end])
            shared = len(wanted.words & found.words) >= _SHARED_WORDS * len(wanted.words) > 0
            named = wanted.conclusions <= found.entities and wanted.numbers <= found.numbers
            if named and (wanted.conclusions or shared) and not wanted.contradicts(found):
                return True
        return False

    def gist(self, text: str) -> Gist:
        """The gist of an answer, or of part of one."""
        if text not in self._gists:
            self._gists[text] = self._read(without_citations(text))
        return self._gists[text]

    def _read(self, text: str) -> Gist:
        labels: dict[str, str] = {}
        conclusions: set[str] = set()
        for start, end in sentence_bounds(text):
            named = named_nodes(self._facts, text[start:end])
            labels |= named
            new = named.keys() - self._topic
            conclusions |= {node for node in new if not self._leads_to(node, new)}
        known = (
            self._asked | _FILLER | {w for label in labels.values() for w in fold(label).split()}
        )
        capitalised = {fold(word) for word in _CAPITALISED.findall(text) if word[0].isupper()}
        denials = set(_DENIAL.findall(fold(text)))
        return Gist(
            entities=frozenset(labels.keys() - self._topic),
            conclusions=frozenset(conclusions),
            names=frozenset(capitalised - known),
            numbers=frozenset(_NUMBER.findall(text)) - set(_NUMBER.findall(self._question)),
            words=frozenset(set(answer_words(text)) - self._asked - _FILLER),
            denies=bool(denials - (known - {"no"})),
        )

    def _leads_to(self, node: str, named: Collection[str]) -> bool:
        here = self._distance.get(node)
        onward = self._neighbours.get(node, set()).intersection(named)
        return here is not None and any(self._distance[other] > here for other in onward)

    def _same_sentences(self, first: str, second: str) -> bool:
        def claims(text: str) -> list[str]:
            parts = (text[start:end] for start, end in sentence_bounds(text))
            return [part for part in parts if self.gist(part).words]

        # With no words of their own, both only repeat the question, perhaps to pick from it.
        if not claims(first) and not claims(second):
            return self._first_named(first) == self._first_named(second) != []
        return all(self.states(second, claim) for claim in claims(first)) and all(
            self.states(first, claim) for claim in claims(second)
        )

    def _first_named(self, text: str) -> list[str]:
        named = named_nodes(self._facts, text)
        return sorted(named, key=lambda node: fold(text).find(fold(named[node])))[:1]

    def _is_short(self, answer: str) -> bool:
        return len(answer_words(answer)) <= _SHORT_ANSWER_WORDS and not (
            set(answer_words(answer)) & _FILLER
        )


def _says_yes(answer: str) -> bool:
    return answer_words(answer)[:1] == ["yes"]


def _neighbours(facts: Sequence[Fact]) -> dict[str, set[str]]:
    neighbours: dict[str, set[str]] = {}
    for fact in facts:
        for node in fact.nodes:
            neighbours.setdefault(node, set()).update(fact.nodes)
    return neighbours


def _distances(neighbours: dict[str, set[str]], start: set[str]) -> dict[str, int]:
    distance: dict[str, int] = {}
    frontier, hops = start, 0
    while frontier:
        distance |= dict.fromkeys(frontier, hops)
        frontier = {n for node in frontier for n in neighbours.get(node, ())} - distance.keys()
        hops += 1
    return distance
