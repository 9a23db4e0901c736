"""Every question about an answer, put to the one checker.

"Is it the same answer?", "is the claim still made?" and "is it correct?" are all "does this
evidence support that statement?", with the other answer as the evidence. Only the equality of
whole values is decided here.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property, partial

from graph_store.facts import Fact, make_passage
from kg_explain.answers.blocks import blocks, final_text
from kg_explain.answers.findings import Checker, Finding, Reading, Statement
from kg_explain.answers.quantities import quantities
from kg_explain.answers.splitting import as_evidence
from kg_explain.answers.text import keys, roots, sentence_bounds, words
from perturb.games.paths import named_nodes

_GOLD_TRIED = 3
YES_OR_NO = (("yes",), ("no",))


def same_text(first: str, second: str) -> bool:
    """Whether two answers are equal but for case, articles, punctuation and formatting.

    >>> same_text("**1,000** [2]", "1000."), same_text("-40", "40"), same_text("C++", "C#")
    (True, False, False)
    """
    ours, theirs = final_text(first), final_text(second)
    return keys(ours) == keys(theirs) and (bool(keys(ours)) or ours.strip(".") == theirs.strip("."))


class Reader:
    """Reads answers to one question. `topic` holds the ids of the question's entities."""

    def __init__(
        self, question: str, facts: Sequence[Fact], topic: Collection[str], checker: Checker
    ) -> None:
        self.question, self.facts, self.topic, self.checker = question, facts, topic, checker
        self.read = cache(self._read)
        self.refuses = cache(self._refuses)
        self._as_evidence = cache(partial(as_evidence, question))
        self._labelled = cache(self._with_labels)
        self._found: dict[tuple[Statement, tuple[Fact, ...]], Finding] = {}

    def with_facts(self, facts: Sequence[Fact]) -> "Reader":
        """A reader of the same question over other evidence."""
        return Reader(self.question, facts, self.topic, self.checker)

    def check(self, statement: Statement, among: Iterable[int] | None = None) -> Finding:
        """What these facts, or all of them, say of a statement."""
        indices = range(len(self.facts)) if among is None else sorted(among)
        (finding,) = self.against([self.facts[index] for index in indices], [statement])
        return finding.renumbered(indices)

    def check_reply(self, answer: str, among: Collection[int] | None = None) -> Finding:
        """Whether these facts give what the answer gives as its answer, side details apart."""
        finding, text = self.check(_as_reply(answer), among), final_text(answer)
        names = [n for at, n in named_nodes(self.facts, text).items() if at not in self.topic]
        if finding.is_supported or len(names) != 1 or self.is_value(answer):
            return finding
        # A bare name is easier to check than a sentence, if the sentence gives just that name.
        bare = self.check(_as_reply(names[0]), among)
        return bare if bare.is_supported and self.same(answer, names[0]) else finding

    def against(self, evidence: Sequence[Fact], statements: Sequence[Statement]) -> list[Finding]:
        """What any evidence says of each statement. New ones are checked together."""
        facts = tuple(evidence)
        new = [s for s in dict.fromkeys(statements) if (s, facts) not in self._found]
        if not facts:
            return [Finding("unsupported")] * len(statements)
        found = self.checker.check(self.question, new, facts) if new else []
        self._found.update(((s, facts), f) for s, f in zip(new, found, strict=True))
        return [self._found[statement, facts] for statement in statements]

    def made_in(self, answer: str, statements: Sequence[str]) -> list[Finding]:
        """Whether an answer makes each of these claims."""
        return self.against(self._as_evidence(answer), list(map(self._labelled, statements)))

    def same(self, first: str, second: str) -> bool:
        """Whether two answers give one answer. Doubt is never taken for sameness."""
        if same_text(first, second):
            return True
        if self._are_other_values(first, second):
            return False
        if self.refuses(first):
            return self.refuses(second)
        names = [words(final_text(answer)) for answer in (first, second)]
        if all(word.is_capitalised for name in names for word in name):
            # Two bare names are whole values: York is not New York.
            return [word.term for word in names[0]] == [word.term for word in names[1]]
        return self._states_answer_of(second, first) and self._states_answer_of(first, second)

    def is_correct(self, answer: str, gold: Sequence[str]) -> bool:
        """Whether the answer gives one of the gold answers."""
        if any(same_text(answer, text) for text in gold):
            return True
        held = roots(final_text(answer))
        open_gold = [text for text in gold if not self._are_other_values(answer, text)]
        open_gold.sort(key=lambda text: -len(roots(text) & held) / max(len(roots(text)), 1))
        tried, text = list(map(_as_reply, open_gold[:_GOLD_TRIED])), final_text(answer)
        found = self.against(self._as_evidence(answer), tried)
        given = [part[0].text for finding in found for part in finding.parts[-1:]]
        opening = "".join(text[start:end] for start, end in sentence_bounds(text)[:-1][:1])
        if given and opening and opening not in given[0]:
            # An answer that opens with another answer is wrong, whatever it goes on to say.
            both = [make_passage(opening), make_passage(given[0])]
            return not self.against(both, [Statement(given[0])])[0].with_stance("contradicts")
        return bool(given)

    def is_value(self, answer: str) -> bool:
        """Whether the answer is wholly a node's name, a number, a yes or a no."""
        return self._kind_of(answer) is not None

    def _read(self, answer: str) -> Reading:
        if _is_empty(answer):
            return Reading(refuses=True)
        return self.checker.read(self.question, answer, self.facts)

    def _refuses(self, answer: str) -> bool:
        if _is_empty(answer):
            return True
        return not self.is_value(answer) and self.checker.refuses(self.question, answer)

    def _with_labels(self, text: str) -> Statement:
        held, asked = roots(text), roots(self.question)
        named = (label for label, own in self._label_roots.items() if own <= held and own - asked)
        return Statement(text, labels=tuple(label for label in named if not quantities(label)))

    @cached_property
    def _label_roots(self) -> dict[str, frozenset[str]]:
        return {label: roots(label) for fact in self.facts for label in fact.nodes.values()}

    def _states_answer_of(self, answer: str, other: str) -> bool:
        return self.against(self._as_evidence(answer), [_as_reply(other)])[0].is_supported

    def _are_other_values(self, first: str, second: str) -> bool:
        kinds = self._kind_of(first), self._kind_of(second)
        if kinds[0] == kinds[1] == "number":
            return len({quantities(final_text(text))[0].value for text in (first, second)}) > 1
        return kinds[0] is not None and kinds[0] == kinds[1]

    def _kind_of(self, answer: str) -> str | None:
        text = final_text(answer)
        found, numbers = words(text), quantities(text)
        if numbers and (numbers[0].start, numbers[0].end) == (found[0].start, found[-1].end):
            return "number"
        return (
            "yes or no"
            if keys(text) in YES_OR_NO
            else "name"
            if keys(text) in self._names
            else None
        )

    @cached_property
    def _names(self) -> set[tuple[str, ...]]:
        return {keys(label) for fact in self.facts for label in fact.nodes.values()} - {()}


def _as_reply(answer: str) -> Statement:
    """Headings state nothing, and many of them would crowd out what does."""
    found = blocks(answer) if "\n" in answer.strip() else []
    body = [answer[b.start : b.end] for b in found if b.kind not in ("heading", "reasoning")]
    has_headings = body and any(block.kind == "heading" for block in found)
    return Statement(final_text("\n\n".join(body) if has_headings else answer), is_reply=True)


def _is_empty(answer: str) -> bool:
    return not final_text(answer).strip(" .?!-…\"'")
