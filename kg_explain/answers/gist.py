"""What an answer says once its wording, and a chat model's embroidery, are set aside."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from graph_store.facts import Fact
from graph_store.names import fold
from kg_explain.answers.citations import without_citations
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.answers.things import FILLER, NUMBER, Things, capitalised
from perturb.paths import named_nodes
from perturb.sameness import answer_words, same_text

_SHORT_ANSWER_WORDS = 3
_SHARED_WORDS = 0.6
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|neither|none|\w+n t)\b")
_YES_OR_NO = re.compile(r"\W*(yes|no)\s*(?:[,.!;:—–]|-\s|$)", re.I)
# As in "Missoula, Montana": the second name only places the first.
_PLACING = re.compile(r"(\b[A-Z]\w+)(?:, [A-Z]\w+(?: [A-Z]\w+)?)+(?=[,.]|$)")
_ASKING = re.compile(r"\b(?:who|whom|whose|where|when|what|which|how|why)\b")
_ASKS_NUMBER = re.compile(r"(?:when|how (?:many|much|old)|(?:\w+ )?(?:what|which) (?:year|date))\b")
_ASKS_NAME = re.compile(r"(?:who|whom|where)\b")


@dataclass(frozen=True)
class Gist:
    """The parts of a text that are not already in the question."""

    entities: frozenset[str]
    """Every thing of the evidence that it names."""
    conclusions: frozenset[str]
    """Those things, less any that it only passes through on its way to another."""
    names: frozenset[str]
    """Capitalised words that the evidence does not hold."""
    numbers: frozenset[str]
    words: frozenset[str]
    denies: bool

    def contradicts(self, other: "Gist", *, numbers: bool = True) -> bool:
        """Whether one denies and the other does not, or they give other names or numbers."""
        return (
            self.denies != other.denies
            or bool(self.names and other.names and not self.names & other.names)
            or (numbers and not (self.numbers <= other.numbers or other.numbers <= self.numbers))
        )


class GistReader:
    """Reads answers to one question against its evidence. Its cues are English."""

    def __init__(self, question: str, facts: Sequence[Fact], topic: Collection[str]) -> None:
        self._facts = facts
        self._question = question
        self._topic = topic
        asked = fold(question)
        self._asked = set(asked.split())
        single = len(_ASKING.findall(asked)) == 1 and "and" not in self._asked
        self._wants_number = single and bool(_ASKS_NUMBER.match(asked))
        self._wants_name = single and bool(_ASKS_NAME.match(asked))
        self._gists: dict[str, Gist] = {}
        self._cores: dict[str, str] = {}

    def same_entities(self, first: str, second: str) -> bool:
        """Whether two answers name the same nodes; by their text where neither names any."""
        ours, theirs = (
            named_nodes(self._facts, without_citations(answer)).keys() - self._topic
            for answer in (first, second)
        )
        return ours == theirs if ours or theirs else same_text(first, second)

    def same_gist(self, first: str, second: str) -> bool:
        """Short answers must be equal; sentences must reach the same conclusions."""
        first, second = without_citations(first), without_citations(second)
        if same_text(first, second):
            return True
        our_pick, their_pick = self._pick(first), self._pick(second)
        if our_pick and their_pick:
            return our_pick == their_pick
        if self._is_short(first) and self._is_short(second):
            return False
        return self._same_core(self._core(first), self._core(second))

    def states(self, answer: str, claim: str) -> bool:
        """Whether `answer` still makes `claim`, a part of another answer."""
        if fold(claim) and f" {fold(claim)} " in f" {fold(answer)} ":
            return True
        wanted = self.gist(claim)
        for sentence in _sentences(answer):
            found = self.gist(sentence)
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

    @cached_property
    def _things(self) -> Things:
        return Things(self._question, self._facts, self._topic)

    @cached_property
    def _fact_words(self) -> list[set[str]]:
        return [set(answer_words(s)) for fact in self._facts for s in _sentences(fact.text)]

    @cached_property
    def _options(self) -> list[str]:
        """The two names in a question such as "Which came first, Psycho or Jaws?"."""
        before, found, after = self._question.rpartition(" or ")
        options = [*list(capitalised(before))[-1:], *list(capitalised(after))[:1]]
        adjoining = len(options) == 2 and fold(before).endswith(options[0])
        return options if found and adjoining else []

    def _read(self, text: str) -> Gist:
        things = self._things
        named: set[str] = set()
        conclusions: set[str] = set()
        for sentence in _sentences(text):
            here = things.named(sentence)
            named |= here
            new = here - things.topic
            conclusions |= self._as_asked({n for n in new if not things.leads_to(n, new | named)})
        known = self._asked | FILLER | {w for n in named for w in fold(things.labels[n]).split()}
        # A sentence's first word is capitalised whatever it is.
        inner = (_PLACING.sub(r"\1", s).partition(" ")[2] for s in _sentences(text))
        return Gist(
            entities=frozenset(named - things.topic),
            conclusions=frozenset(conclusions),
            names=frozenset(w for s in inner for n in capitalised(s) for w in n.split()) - known,
            numbers=frozenset(NUMBER.findall(text)) - set(NUMBER.findall(self._question)),
            words=frozenset(set(answer_words(text)) - self._asked - FILLER),
            denies=bool(set(_DENIAL.findall(fold(text))) - (known - {"no"})),
        )

    def _as_asked(self, things: set[str]) -> set[str]:
        """A year beside a place is no part of the answer to "where", nor the place to "when"."""
        numbers = {thing for thing in things if self._things.labels[thing][:1].isdigit()}
        if self._wants_number:
            return numbers or things
        return (things - numbers if self._wants_name else things) or things

    def _pick(self, answer: str) -> str | None:
        """The yes, the no or the question's option that an answer opens with."""
        if found := _YES_OR_NO.match(answer):
            return found[1].lower()
        opening = next(iter(_sentences(answer)), "")
        named = [option for option in self._options if f" {option} " in f" {fold(opening)} "]
        if not named or self.gist(opening).denies:
            return None
        return min(named, key=fold(opening).find)

    def _core(self, answer: str) -> str:
        """The first sentence that names anything, and the others that draw on the evidence."""
        if answer not in self._cores:
            sentences = _sentences(answer)
            gists = [self.gist(sentence) for sentence in sentences]
            naming = (s for s, g in zip(sentences, gists, strict=True) if g.entities or g.names)
            opening = next(naming, None)
            mentioned = self.gist(answer).entities | self._things.topic
            kept = [
                sentence
                for sentence, gist in zip(sentences, gists, strict=True)
                if opening in (None, sentence)
                or sentence is sentences[0]
                or self._restates(gist)
                or any(self._things.neighbours.get(n, set()) & mentioned for n in gist.conclusions)
            ]
            self._cores[answer] = "\n".join(kept)
        return self._cores[answer]

    def _restates(self, gist: Gist) -> bool:
        least = _SHARED_WORDS * len(gist.words)
        return any(len(gist.words & words) >= least > 0 for words in self._fact_words)

    def _same_core(self, first: str, second: str) -> bool:
        ours, theirs = self.gist(first), self.gist(second)
        if ours.contradicts(theirs, numbers=not (self._wants_name and ours.conclusions)):
            return False
        if ours.conclusions or theirs.conclusions:
            covered = self._covers(first, second) and self._covers(second, first)
            return covered and self._things.alike(ours.conclusions, theirs.conclusions)
        if self._pick(first) == "yes" == " ".join(answer_words(second)[:1]):
            return True
        if not ours.words and not theirs.words:
            # Both only repeat the question, perhaps to pick from it.
            return self._first_named(first) == self._first_named(second) != []
        if max(len(_sentences(first)), len(_sentences(second))) > 1:
            return self._covers(first, second, all_claims=True) and self._covers(
                second, first, all_claims=True
            )
        if ours.names and ours.names == theirs.names:
            return True
        total = len(ours.words) + len(theirs.words)
        return 2 * len(ours.words & theirs.words) >= _SHARED_WORDS * total

    def _covers(self, answer: str, other: str, *, all_claims: bool = False) -> bool:
        """Whether `answer` makes the claims of `other` that no conclusion stands for."""
        claims = ((sentence, self.gist(sentence)) for sentence in _sentences(other))
        return all(
            self.states(answer, sentence)
            for sentence, gist in claims
            if gist.words and not gist.entities and (all_claims or self._restates(gist))
        )

    def _first_named(self, text: str) -> list[str]:
        named = named_nodes(self._facts, text)
        return sorted(named, key=lambda node: fold(text).find(fold(named[node])))[:1]

    def _is_short(self, answer: str) -> bool:
        words = answer_words(answer)
        return len(words) <= _SHORT_ANSWER_WORDS and not set(words) & FILLER


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_bounds(text)]
