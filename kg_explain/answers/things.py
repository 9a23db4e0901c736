"""What the evidence lets an answer name: its nodes, and the names and numbers in its prose."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from graph_store.facts import Fact
from graph_store.names import fold
from kg_explain.answers.sentences import sentence_bounds
from perturb.paths import named_nodes

_FILLER_WORDS = """
a about according additionally after also although an and answer answers appears are as at based
be because been before believe but by can certainly context course did do does during each
evidence fact facts for from given had has have he her here his however i if in indeed information
is it its know known mentioned my of on or provided question s said say says see seems she since so
stated states sure that the their then there therefore these they think this those to was we well
were what when where which while who with would you
"""
FILLER = frozenset(_FILLER_WORDS.split())
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\S")


def capitalised(text: str) -> Iterator[str]:
    """Each run of capitalised words, folded, less a first word that only opens a sentence.

    >>> list(capitalised("In 1946, David Lynch's town was Missoula."))
    ['david lynch', 'missoula']
    """
    run: list[str] = []
    for word in (*_WORD.findall(text), "."):
        if word[0].isupper() and (run or fold(word) not in FILLER | {"yes", "no"}):
            run.append(word)
        elif run:
            yield fold(" ".join(run))
            run = []


class Things:
    """The evidence as a graph, in which things that share a sentence of prose are neighbours."""

    def __init__(self, question: str, facts: Sequence[Fact], topic: Collection[str]) -> None:
        self._facts = facts
        self.labels = {node: fold(name) for fact in facts for node, name in fact.nodes.items()}
        self._by_name = {label: node for node, label in self.labels.items()}
        self._in_prose: set[str] = set()
        groups = [set(fact.nodes) for fact in facts if fact.kind != "passage"]
        groups += self._read_prose()
        last_words = Counter(name.rpartition(" ")[2] for name in self._by_name)
        self._by_surname = {
            surname: node
            for name, node in self._by_name.items()
            if last_words[surname := name.rpartition(" ")[2]] == 1
        }
        self.topic = {*topic, *self.named(question)}
        self.neighbours: dict[str, set[str]] = {}
        for group in groups:
            for node in group:
                self.neighbours.setdefault(node, set()).update(group - {node})
        self._distance = self._distances()

    def named(self, text: str) -> set[str]:
        """The things that a text names, in full or by a surname."""
        found = set(named_nodes(self._facts, text))
        for name in (*capitalised(text), *NUMBER.findall(text)):
            found |= {self._by_surname[name]} if name in self._by_surname else set()
            # "Mongol" names the Mongols, but "William" is not Williams once a William is known.
            if name not in self._by_name and f"{name}s" in self._by_name:
                found.add(self._by_name[f"{name}s"])
            # "Vltava River" names the Vltava.
            words = name.split()
            runs = (" ".join(words[a:b]) for b in range(len(words) + 1) for a in range(b))
            inside = [run for run in runs if run in self._in_prose]
            found |= {self._by_name[max(inside, key=len)]} if inside else set()
        return found

    def alike(self, ours: Collection[str], theirs: Collection[str]) -> bool:
        """Whether two sets hold the same things. Prose may call one by its surname as well."""

        def matched(node: str, others: Collection[str]) -> bool:
            return any(node == other or self._shortens(node, other) for other in others)

        return all(matched(n, theirs) for n in ours) and all(matched(n, ours) for n in theirs)

    def leads_to(self, node: str, others: Collection[str]) -> bool:
        """Whether the way from the question to one of the others passes through this node."""
        here = self._distance.get(node)
        onward = self.neighbours.get(node, set()).intersection(others)
        return here is not None and any(self._distance[other] > here for other in onward)

    def _shortens(self, first: str, second: str) -> bool:
        short, full = sorted((self.labels[first], self.labels[second]), key=len)
        return short in self._in_prose and short.isalpha() and full.endswith(f" {short}")

    def _read_prose(self) -> Iterator[set[str]]:
        prose = [fact for fact in self._facts if fact.kind in ("passage", "description")]
        lower_case = {word for fact in prose for word in _WORD.findall(fact.text) if word.islower()}
        for fact in prose:
            about = set(fact.nodes) if fact.kind == "description" else set()
            for start, end in sentence_bounds(fact.object):
                sentence = fact.object[start:end]
                names = {*capitalised(sentence), *NUMBER.findall(sentence)} - lower_case
                for name in names - self._by_name.keys():
                    self._by_name[name] = f"prose:{name}"
                    self.labels[f"prose:{name}"] = name
                    self._in_prose.add(name)
                group = about | {self._by_name[name] for name in names}
                yield group
                # A passage's later sentences speak of what its first one named.
                about = about or group

    def _distances(self) -> dict[str, int]:
        distance: dict[str, int] = {}
        frontier, hops = self.topic, 0
        while frontier:
            distance |= dict.fromkeys(frontier, hops)
            beyond = {other for node in frontier for other in self.neighbours.get(node, ())}
            frontier, hops = beyond - distance.keys(), hops + 1
        return distance
