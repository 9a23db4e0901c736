"""A question with its evidence and its checker: what every reading of an answer starts from."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from graph_store.facts import Fact
from kg_explain.answers.blocks import plain_text, reasoning_end
from kg_explain.answers.checker import Checker
from kg_explain.answers.claims import ClaimText, split_claims
from kg_explain.answers.excerpts import excerpts_of
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    NEGATIONS,
    PRONOUNS,
    Word,
    content,
    denies,
    keys,
    name_terms,
    names,
    terms,
    words,
)
from perturb.paths import named_nodes

_BARE_WORDS = 4
_YES_OR_NO = re.compile(r"\W*(yes|no|true|false)\s*(?:[,.!;:—–]|-\s|$)", re.I)
_WRAPPING = re.compile(
    r"(?:(?:the |my )?(?:final |correct |short )?answer(?: is|:)|(?:it|that)(?: is| was|['’]s)) +",
    re.I,
)
# "Missoula, Montana" only places the first name, and "Griffith, not Sydney" rules the second out.
_BESIDE_THE_POINT = re.compile(r",? (?:and |but )?(?:not|rather than) (?:in |by )?[A-Z\d][^,.;]*")
_ASKS_NUMBER = re.compile(r"\b(?:^when|how (?:many|much|old)|(?:what|which) (?:year|date))\b", re.I)
_ASKS_NAME = re.compile(r"(?:who|whom|where)\b", re.I)
_NAME_JOINT = re.compile(r" (?:(?:of|the|de|du|la|van|von|der|da|di|&) )*|[-–/:.]|\. |['’]s? ?|")
_CLAIMS_TO_THE_POINT = 3
_VERBS_AND_PRONOUNS = AUXILIARIES - {"may", "will"} | PRONOUNS | {"i"}


class Query:
    """Reads answers to one question. `topic` holds the ids of the question's entities."""

    def __init__(
        self, question: str, facts: Sequence[Fact], topic: Collection[str], checker: Checker
    ) -> None:
        self.question = question
        self.facts = facts
        self.topic = topic
        self.checker = checker
        self.asked = terms(question)
        self.rules_only = False
        """Whether a bare answer is to be read without the checker's model."""
        self.readings: dict[str, Any] = {}
        """Answers that have been read against the evidence."""
        self.claims = cache(self._claims)
        self.main_statement = cache(self._main_statement)
        self.values = cache(self._values)

    @cached_property
    def index(self) -> ExcerptIndex:
        """The evidence, sentence by sentence."""
        return ExcerptIndex(e for at, fact in enumerate(self.facts) for e in excerpts_of(at, fact))

    @cached_property
    def subjects(self) -> list[str]:
        """The names that the question asks about."""
        labels = [name for fact in self.facts for n, name in fact.nodes.items() if n in self.topic]
        covered = {term for label in labels for term in terms(label)}
        own = [n for n in names(self.question, self.is_name) if not terms(n) <= covered]
        return list(dict.fromkeys([*labels, *own]))

    @cached_property
    def relations(self) -> frozenset[str]:
        """The question's terms that are no part of a name."""
        return self.asked - {term for name in self.subjects for term in terms(name)}

    def is_name(self, text: str) -> bool:
        """Whether the evidence or the question writes these words with capitals."""
        return self.index.is_name(text) or frozenset() < terms(text) <= name_terms(self.question)

    def is_label(self, text: str) -> bool:
        """Whether the text is the whole name of a node of the evidence."""
        return tuple(keys(text)) in self._labels

    def bare(self, answer: str) -> str | None:
        """The answer, if it is only a name, a number, a date, a few words or a list of those."""
        text = final_text(answer).strip(" .!\"'“”")
        text = text[found.end() :] if (found := _WRAPPING.match(text)) else text
        if self.is_label(text) or _YES_OR_NO.fullmatch(text):
            return text
        return text if words(text) and all(map(self._is_value, list_items(text))) else None

    def polarity(self, answer: str) -> bool | None:
        """The yes or the no that an answer opens with."""
        found = _YES_OR_NO.match(final_text(answer))
        return found[1].lower() in ("yes", "true") if found else None

    def main_index(self, statements: Sequence[str]) -> int:
        """Which claim answers the question: the first that adds to it, or the end of a chain."""
        adding = [at for at, s in enumerate(statements) if terms(s) - self.asked]
        adding = adding[:_CLAIMS_TO_THE_POINT] or [0]
        main = next((at for at in adding if self._speaks_to_question(statements[at])), adding[0])
        for at in (at for at in adding if at > main):
            # "It was directed by Lynch. He was born in Missoula." answers with its second claim.
            earlier, later = terms(statements[main]), terms(statements[at])
            goes_on = any(
                terms(name) <= earlier - self.asked for name in names(statements[at], bool)[:1]
            )
            is_new = any(not terms(value) <= earlier for value in self.values(statements[at]))
            if goes_on and is_new and self.relations & later - earlier:
                main = at
        return main

    def focus(self, statement: str) -> str | None:
        """The name or number with which a sentence answers the question."""
        found = self.values(statement)
        counts = [value for value in found if any(word.number for word in words(value))]
        if _ASKS_NUMBER.search(self.question):
            found = counts or found
        elif _ASKS_NAME.match(self.question):
            found = [value for value in found if value not in counts] or found
        if len(found) > 1:
            judged = self.checker.judge_all([(statement, self.answered(v)) for v in found[:3]])
            likely = [judgement.states if judgement else 0.0 for judgement in judged]
            return next(v for v, p in zip(found, likely, strict=False) if p >= 0.9 * max(likely))
        return found[0] if found else None

    def answered(self, value: str) -> str:
        """The claim that a bare answer makes."""
        return f"{self.question.strip()} {value.replace('_', ' ')}."

    def _claims(self, answer: str) -> list[ClaimText]:
        return split_claims(answer, self.question, self.is_name)

    def _main_statement(self, answer: str) -> str:
        statements = [self.index.likeliest(claim.statements) for claim in self.claims(answer)]
        main = statements[self.main_index(statements)] if statements else ""
        return _BESIDE_THE_POINT.sub("", main)

    def _values(self, statement: str) -> list[str]:
        """The names, numbers and dates of a sentence that the question does not hold."""
        found = [statement[run[0].start : run[-1].end] for run in self._value_runs(statement)]
        spelt = {term for value in found for term in terms(value)}
        labels = named_nodes(self.facts, statement).values()
        found += [label for label in labels if not terms(label) <= spelt]
        new = [value for value in dict.fromkeys(found) if terms(value) - self.asked]
        placing = [v for v in new if any(f"{other}, {v}" in statement for other in new)]
        is_list = len(list_items(statement)) > 2 and " and " in statement
        return new if is_list else [value for value in new if value not in placing] or new

    def _value_runs(self, statement: str) -> Iterator[list[Word]]:
        every, run = words(statement), list[Word]()
        for at, word in enumerate(every):
            is_common = word.key in FUNCTION_WORDS | NEGATIONS or word.key == "yes"
            is_unit = bool(run) and run[-1].number and word.term not in self.asked
            opens = at == 0 and word.capital and not self._opens_with_name(statement)
            if (
                is_common
                or opens
                or not (word.capital or word.number or is_unit or word.end - word.start == 1)
            ):
                continue
            gap = statement[run[-1].end : word.start] if run else ""
            in_date = gap == ", " and word.number and run[-1].number
            if run and (in_date or _NAME_JOINT.fullmatch(gap)):
                run.append(word)
            elif word.capital or word.number or not word.key.isalnum():
                yield from [run] if run else []
                run = [word]
        yield from [run] if run else []

    def _opens_with_name(self, statement: str) -> bool:
        """A first word is a name if it is known as one, or if the question's own verb follows."""
        first, *rest = words(statement)
        follows = not rest or rest[0].capital or rest[0].key in ("is", "was", "s")
        return follows or rest[0].term in self.asked or self.is_name(first.key)

    def _speaks_to_question(self, statement: str) -> bool:
        return bool(self.values(statement) or terms(statement) & self.asked)

    def _is_value(self, text: str) -> bool:
        topical = content(text)
        if self.is_label(text):
            return True
        is_sentence = any(word.key in _VERBS_AND_PRONOUNS for word in words(text))
        if topical and all(word.capital or word.number for word in topical):
            return not is_sentence or (len(words(text)) <= _BARE_WORDS and text.istitle())
        repeats = any(terms(name) <= terms(text) for name in self.subjects) and len(topical) > 2
        return len(topical) <= _BARE_WORDS and not (is_sentence or repeats or denies(text))

    @cached_property
    def _labels(self) -> set[tuple[str, ...]]:
        return {tuple(keys(label)) for fact in self.facts for label in fact.nodes.values()}


def final_text(answer: str) -> str:
    """An answer as plain text, without its reasoning and its reference marks."""
    return plain_text(answer[reasoning_end(answer) :])


def list_items(text: str) -> list[str]:
    """The items of "a, b and c"; the text itself if it lists nothing."""
    return [item for item in re.split(r"[,;] (?:and )?| and | & ", text) if words(item)]
