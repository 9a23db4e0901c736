"""A question with its evidence and its checker: what every reading of an answer starts from."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

from graph_store.facts import Fact
from graph_store.stop_words import AUXILIARIES, FUNCTION_WORDS, NEGATIONS, PRONOUNS
from kg_explain.answers.blocks import plain_text, reasoning_end
from kg_explain.answers.checker import Checker
from kg_explain.answers.claims import ClaimText, split_claims
from kg_explain.answers.excerpts import excerpts_of
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.words import Word, content, denies, keys, name_terms, names, terms, words
from perturb.games.paths import named_nodes

_BARE_WORDS = 4
_YES_OR_NO = re.compile(r"\W*(yes|no|true|false)\s*(?:[,.!;:—–]|-\s|$)", re.I)
_WRAPPING = re.compile(
    r"(?:(?:the |my )?(?:final |correct |short )?answer(?: is|:)|(?:it|that)(?: is| was|['’]s)) +",
    re.I,
)
# "In 1955" gives 1955, as "before 1955" does not. A gloss in brackets adds nothing either.
_ASIDE = re.compile(r"^(?i:in|on|at|by) (?=[A-Z]|\d(?<!(?i:by) \d))| \([^()]*\)$")
# "Missoula, Montana" only places the first name, and "Griffith, not Sydney" rules the second out.
_BESIDE_THE_POINT = re.compile(r",? (?:and |but )?(?:not|rather than) (?:in |by )?[A-Z\d][^,.;]*")
_ASKS_NUMBER = re.compile(r"\b(?:^when|how (?:many|much|old)|(?:what|which) (?:year|date))\b", re.I)
_ASKS_NAME = re.compile(r"(?:who|whom|where)\b", re.I)
_ASKS_VALUE = re.compile(r"\b(?:who|whom|whose|where|when|which|how m\w+|how old)\b", re.I)
_NAME_JOINT = re.compile(r" (?:(?:of|the|de|du|la|van|von|der|da|di|&) )*|[-–/:.]|\. |['’]|")
_CLAIMS_TO_THE_POINT = 4
_VERBS_AND_PRONOUNS = AUXILIARIES - {"may", "will"} | PRONOUNS | {"i", "me", "you"}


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
        self.asks_for_value = bool(_ASKS_VALUE.search(question))
        self.asks_for_place = question.lower().startswith("where")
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
    def _entities(self) -> list[str]:
        return list(dict.fromkeys(name for fact in self.facts for name in fact.nodes.values()))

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

    @cached_property
    def last_relation(self) -> frozenset[str]:
        """The last of those, which is mostly what is asked, as "born" is."""
        return frozenset([w.term for w in content(self.question) if w.term in self.relations][-1:])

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
        text = _ASIDE.sub("", text).strip("\"'“”")
        return text if words(text) and all(map(self._is_value, list_items(text))) else None

    def polarity(self, answer: str) -> bool | None:
        """The yes or the no that an answer opens with."""
        found = _YES_OR_NO.match(final_text(answer))
        return found[1].lower() in ("yes", "true") if found else None

    def main_index(self, statements: Sequence[str]) -> int:
        """Which claim answers the question: the first that adds to it, or the end of a chain."""
        if len(statements) < 2:
            return 0
        adding = [at for at, s in enumerate(statements) if terms(s) - self.asked]
        adding = adding[:_CLAIMS_TO_THE_POINT] or [0]
        speaking = (at for at in adding if self._speaks_to_question(statements[at]))
        main = next(speaking, adding[0])
        held = terms(statements[main])
        # "Dune was directed by Lynch. He was born in Missoula." answers with its second claim.
        if held & self.asked and not held & self.last_relation:
            for at in (at for at in adding if at > main):
                is_new = any(not terms(value) <= held for value in self.values(statements[at]))
                if is_new and terms(statements[at]) & self.last_relation:
                    return at
        return main

    def opening(self, answer: str) -> str:
        """The answer's first two claims."""
        return " ".join(self.index.likeliest(c.statements) for c in self.claims(answer)[:2])

    def candidates(self, statement: str) -> list[str]:
        """The values of a sentence that could answer the question, by their kind and place."""
        found = self.values(statement)
        counts = [value for value in found if words(value)[0].number or words(value)[-1].number]
        if _ASKS_NUMBER.search(self.question):
            found = counts or found
        elif _ASKS_NAME.match(self.question):
            found = [value for value in found if value not in counts] or found
        return [value for value in found if not self.is_on_the_way(value, statement)] or found

    def is_on_the_way(self, value: str, statement: str) -> bool:
        """Whether the evidence leads from the question through this value to another one."""
        others = [terms(v) for v in self.values(statement) if terms(v).isdisjoint(terms(value))]
        near = (
            [e for e in self.index.ranked(terms(value)) if terms(value) <= e.terms]
            if others
            else []
        )
        asked = [terms(name) for name in self.subjects]
        at_start = [e for e in near if any(name <= e.terms for name in asked)]
        onward = [o for o in others if not any(o <= e.terms for e in at_start)]
        is_kind = not _ASKS_NAME.match(self.question)
        goes_on = any(
            o <= e.terms and (is_kind or not all(map(str.isdigit, o))) for e in near for o in onward
        )
        return bool(at_start) and goes_on and not self.last_relation & at_start[0].terms

    def focus(self, statement: str) -> str | None:
        """The name or number with which a sentence answers the question."""
        found = self.candidates(statement)
        if len(found) > 1:
            judged = self.checker.judge_all([(statement, self.answered(v)) for v in found[:3]])
            likely = [judgement.states if judgement else 0.0 for judgement in judged]
            return next(v for v, p in zip(found, likely, strict=False) if p >= 0.5 * max(likely))
        return found[0] if found else None

    def answered(self, value: str) -> str:
        """The claim that a bare answer makes."""
        return f"{self.question.strip()} {value.replace('_', ' ')}."

    def leans_on_question(self, answer: str) -> bool:
        """Whether one sentence has a pronoun, which may mean "the parent of X", not X."""
        has_pronoun = any(word.key in PRONOUNS for word in words(final_text(answer)))
        return has_pronoun and len(self.claims(answer)) == 1

    def _claims(self, answer: str) -> list[ClaimText]:
        return split_claims(answer, self.question, self.is_name, self._entities)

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
        values = (
            v for v in self.values(statement) if self.is_name(v) or not statement.startswith(v)
        )
        is_bare = self.bare(statement) and not statement.endswith("!")
        return bool(terms(statement) & self.asked or any(values) or is_bare)

    def _is_value(self, text: str) -> bool:
        topical = content(text)
        if self.is_label(text):
            return True
        is_sentence = any(word.key in _VERBS_AND_PRONOUNS for word in words(text))
        if topical and all(word.capital or word.number for word in topical):
            return not is_sentence or (len(words(text)) <= _BARE_WORDS and text.istitle())
        # A name after a lower-case word is the object of a verb, as in "Harbex bought Lumo".
        repeats = any(b.capital and not (a.capital or a.number) for a, b in pairwise(topical))
        repeats |= any(terms(name) <= terms(text) for name in self.subjects) and len(topical) > 2
        # A node's name with two plain words after it is a subject: "MF Tern runs on batteries".
        plain = [word for word in topical if not (word.capital or word.number)]
        repeats |= len(plain) > 1 and self.is_label(text[: plain[0].start])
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
