"""Cutting an answer into the pieces that may be claims, each with what it leaves unsaid.

These rules only propose. Whether a piece is a claim, and whom its pronoun means, is the model's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from graph_store.facts import Fact, make_passage
from graph_store.stop_words import AUXILIARIES
from kg_explain.answers.blocks import Block, blocks, plain_text
from kg_explain.answers.findings import CONTEXT_MARK
from kg_explain.answers.quantities import quantities
from kg_explain.answers.text import capitalised_runs, content_words, sentence_bounds, words
from kg_explain.document.claims import Aside, AsideKind

_SHORT_ANSWER_WORDS = 30
_SENTENCE_WORDS = 3
_LEAST_CLAUSE_WORDS = 2
_LONGEST_LEAD_IN = 200
_AUXILIARY = rf"(?:{'|'.join(sorted(AUXILIARIES - {'be', 'been', 'being'}))})\b"
_JOINT = re.compile(
    r"; (?:(?:and|but|however,) )?|, so (?!that )"
    rf"|,? (?:and|but|while|whereas) (?=(?:he|she|it|they) )"
    r"|, (?:and|but|while|whereas) "
    rf"(?=(?:his|her|its|their|the|[A-Z]\S*) (?:\S+ ){{0,3}}{_AUXILIARY})"
    r"|(?P<relative>, (?=(?:who|which) (?:\w+s|\w+ed|were|are|had) [^,]*$))"
)
_ENCLOSED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\"[^\"]*\"|“[^”]*”")
_PRONOUN = re.compile(
    r"(?:[^,]{0,40}, )??\b(he|she|it|they|^who|^which|his|her|its|their)\b", re.IGNORECASE
)
_POSSESSIVES = ("his", "her", "its", "their")


@dataclass(frozen=True)
class Piece:
    """A heading, a lead-in, a clause, a list item or a table row."""

    form: Literal["heading", "lead-in", "fragment", "clause"]
    start: int
    end: int
    text: str
    block: Block

    @property
    def pronoun(self) -> str | None:
        """The pronoun with which it opens."""
        found = _PRONOUN.match(self.text)
        return found[1] if found and self.form != "heading" else None

    def with_pronoun_as(self, name: str) -> str:
        """The text with that pronoun replaced by a name."""
        found = _PRONOUN.match(self.text)
        if found is None:
            return self.text
        ending = "'s" if found[1].lower() in _POSSESSIVES else ""
        return self.text[: found.start(1)] + name + ending + self.text[found.end(1) :]


def pieces_of(answer: str, found: Sequence[Block]) -> list[Piece]:
    """The pieces in order. An answer of one short sentence is one piece."""
    sentences = [piece for block in found for piece in _sentences(answer, block)]
    if len(sentences) == 1 and len(words(sentences[0].text)) <= _SHORT_ANSWER_WORDS:
        return sentences
    return [clause for sentence in sentences for clause in _clauses(answer, sentence)]


def structural_asides(found: Sequence[Block]) -> list[Aside]:
    """The blocks that hold no piece: reasoning, code, and the names of a table's columns."""
    kinds: dict[str, AsideKind] = {"reasoning": "reasoning", "code": "code", "columns": "heading"}
    return [Aside(start=b.start, end=b.end, kind=kinds[b.kind]) for b in found if b.kind in kinds]


def in_context(context: str, text: str) -> str:
    """A fragment's statement: after its list's lead-in or its question."""
    return f"{context}{CONTEXT_MARK}{text}"


def lead_in_of(block: Block) -> str:
    """What a list item is under, less any count of the items, which is a claim of its own."""
    text = block.lead_in[-_LONGEST_LEAD_IN:]
    for number in quantities(text)[:1]:
        before = words(text[: number.start])[-1:]
        is_in_name = any(word.is_capitalised and word.start > 0 for word in before)
        if number.value < 1000 and number.unit.islower() and not is_in_name:
            text = text[: number.start] + text[number.end :].lstrip()
    return text and f"{text}:"


def names_in(text: str) -> list[str]:
    """The capitalised words of a text, run by run."""
    return [text[start:end] for start, end in capitalised_runs(text)]


def as_evidence(question: str, answer: str) -> list[Fact]:
    """An answer as facts, one a block, so that statements can be checked against it."""
    facts = []
    for block in blocks(answer):
        if block.kind not in ("reasoning", "columns") and block.text:
            is_fragment = block.lead_in and not _is_sentence(block.text)
            text = f"{lead_in_of(block)} {block.text}" if is_fragment else block.text
            fact = make_passage(text)
            facts.append(replace(fact, query=question))
    return facts


def _sentences(answer: str, block: Block) -> Iterator[Piece]:
    if block.kind in ("heading", "row") and words(block.text):
        form: Literal["heading", "clause"] = "heading" if block.kind == "heading" else "clause"
        yield Piece(form, block.start, block.end, block.text, block)
    elif block.kind in ("paragraph", "item"):
        # An answer such as "+" has no letter, and is still an answer.
        every = sentence_bounds(answer[block.start : block.end]) or [(0, block.end - block.start)]
        for start, end in ((block.start + start, block.start + end) for start, end in every):
            text = plain_text(answer[start:end])
            if text.endswith(":"):
                yield Piece("lead-in", start, end, text, block)
            elif text.strip(" .?!-…\"'"):
                is_whole = _is_sentence(text) or (block.kind != "item" and len(words(text)) > 5)
                yield Piece("clause" if is_whole else "fragment", start, end, text, block)


def _is_sentence(text: str) -> bool:
    """Whether it is written as one: with a capital and a full stop, and under no short label."""
    is_labelled = any(mark in text[:30] for mark in (": ", " – ", " — "))
    is_closed = text.rstrip("\"'”)").endswith((".", "!", "?", "。")) and not text[:1].islower()
    return is_closed and len(words(text)) >= _SENTENCE_WORDS and not is_labelled


def _clauses(answer: str, sentence: Piece) -> Iterator[Piece]:
    start, end, block = sentence.start, sentence.end, sentence.block
    if sentence.form != "clause" or block.kind == "row":
        yield sentence
        return
    masked = _ENCLOSED.sub(lambda found: "·" * len(found[0]), answer[start:end])
    at = 0
    for joint in _JOINT.finditer(masked):
        sides = (masked[at : joint.start()], masked[joint.end() :][:200])
        if min(len(content_words(side)) for side in sides) < _LEAST_CLAUSE_WORDS:
            continue
        # A clause is cut off only where the name that it speaks of can be filled in.
        if joint["relative"] and not words(sides[0])[-1].is_capitalised:
            continue
        # The joint stays with the clause before it, so that no word is left out.
        text = plain_text(answer[start + at : start + joint.start()])
        yield Piece("clause", start + at, start + joint.end() - 1, f"{text}.", block)
        at = joint.end()
    yield Piece("clause", start + at, end, plain_text(answer[start + at : end]), block)
