"""The model proposes, and this confirms: its facts, its quotes, its numbers and its arithmetic."""

import operator
import re
import sqlite3
from collections.abc import Iterator, Sequence

from graph_store.facts import Fact
from graph_store.phrasing import phrase
from kg_explain.answers.checkers.chat.lines import Check, Line, Said
from kg_explain.answers.checkers.chat.prompt import shown_text
from kg_explain.answers.checkers.chat.tables import Tables, Value
from kg_explain.answers.evidence import items_of, readable
from kg_explain.answers.findings import Finding
from kg_explain.answers.quantities import Quantity, magnitude, number_text, quantities
from kg_explain.answers.text import IDENTIFIER, ISO_DATE, find_words, keys, terms, unescaped, words
from kg_explain.document.claims import Excerpt, Stance, Working

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_VALUES_SHOWN, _LONGEST_ROW, _LONGEST_NAME = 12, 400, 3


class UnconfirmedError(Exception):
    """What is wrong with a line, in words for the model and for the user."""


class Confirmer:
    """Turns the model's lines on one list of evidence into findings."""

    def __init__(self, question: str, evidence: Sequence[Fact], tables: Tables) -> None:
        self._question, self._evidence, self._tables = question, evidence, tables

    def finding(self, line: Line, claim: str, *, is_reply: bool = False) -> Finding:
        """The line's finding for these words. Raises `UnconfirmedError` if it does not hold up."""
        if line.verdict is None:
            raise UnconfirmedError("it has no verdict")
        known = range(1, len(self._evidence) + 1)
        if line.verdict in ("unsupported", "undetermined"):
            near = (self._excerpts(n - 1, line.quotes, "nearest") for n in line.facts if n in known)
            return Finding(line.verdict, excerpts=tuple(next(near, [])[:1]))
        if unknown := [number for number in line.facts if number not in known]:
            raise UnconfirmedError(f"there is no fact {unknown[0]}")
        self._confirm_quotes(line)
        working, results = self._working(line, claim)
        facts = [*(number - 1 for number in line.facts), *(f for w in working for f in w.facts)]
        if not facts and not working:
            raise UnconfirmedError("it names no fact")
        if line.verdict == "supported" and line.basis != "inferred" and not is_reply:
            self._confirm_values(claim, facts, results)
        stance: Stance = "states" if line.verdict == "supported" else "contradicts"
        excerpts = []
        for part, fact in enumerate(dict.fromkeys(facts)):
            if not (found := self._excerpts(fact, line.quotes, stance, part)):
                raise UnconfirmedError(f"no words of fact {fact + 1} are quoted")
            excerpts += found
        if line.verdict == "supported":
            copies = line.copies if len(set(facts)) == 1 else []
            sides: dict[Stance, list[int]] = {"states": copies, "contradicts": line.against}
            for side, numbers in sides.items():
                others = (
                    n - 1 for n in dict.fromkeys(numbers) if n in known and n - 1 not in facts
                )
                excerpts += [e for fact in others for e in self._excerpts(fact, line.quotes, side)]
        # Without a check, nothing was computed here, so it is only the model's judgement.
        basis = "computed" if working else "stated" if line.basis == "stated" else "inferred"
        return Finding(line.verdict, basis, tuple(excerpts), tuple(working))  # type: ignore[arg-type]

    def _confirm_quotes(self, line: Line) -> None:
        named = (*line.facts, *line.copies, *line.against)
        facts = [self._evidence[n - 1] for n in named if 0 < n <= len(self._evidence)]
        for piece in _pieces(line.quotes):
            if not any(find_words(text, piece) for f in facts for text in (f.text, shown_text(f))):
                raise UnconfirmedError(f'the quote "{piece[:80]}" is not in its facts')

    def _excerpts(
        self, index: int, quotes: Sequence[str], stance: Stance, part: int = 0
    ) -> list[Excerpt]:
        """One excerpt; or none, for prose of which nothing is quoted."""
        fact = self._evidence[index]
        items = items_of(fact)
        places = [at for piece in _pieces(quotes) if (at := find_words(fact.text, piece))]
        is_prose = any(item.sentence for item in items)
        if places and (is_prose or len(fact.text) > _LONGEST_ROW):
            quoted = [fact.text[start:end] for start, end in sorted(set(places))]
            text, quote = " … ".join(map(readable, quoted)), max(quoted, key=len)
        elif fact.is_edge:
            text, quote = phrase(fact.subject, fact.predicate, fact.object), fact.text
        elif rows := [item.text for item in items if item.kind == "row"]:
            text, quote = rows[0], fact.text
        else:
            return []
        return [Excerpt(fact=index, text=text, quote=quote, stance=stance, part=part)]

    def _confirm_values(self, claim: str, facts: Sequence[int], results: Sequence[float]) -> None:
        cited = (self._evidence[index] for index in facts)
        text = unescaped(" ".join([self._question, *(f"{shown_text(f)} {f.query}" for f in cited)]))
        # "Apollo 13" is no ground for a count of 13.
        for name in (n for index in facts for n in self._evidence[index].nodes.values() if results):
            is_other_name = magnitude(name) is None and len(words(name)) <= _LONGEST_NAME
            text = text.replace(name, "") if is_other_name and not find_words(claim, name) else text
        held = {*results, *(number.value for number in quantities(text))}
        digits = re.sub(r"[.,\s]", "", text)
        # A date such as 03.04.2025 is three numbers.
        claim = re.sub(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b", r"\1 \2 \3", claim)
        held |= {float(month) for _, month, _ in re.findall(ISO_DATE, text)}
        for number in quantities(claim):
            said = claim[number.start : number.end]
            # Other languages write 1.5 as 1,5, and 1,000 as 1.000.
            is_respelt = not said.isdigit() and re.sub(r"[.,]", "", said) in digits
            if not (
                number.in_words or is_respelt or any(map(number.equals, {*held, *map(abs, held)}))
            ):
                raise UnconfirmedError(f"{said} is not in its facts, and no check computes it")
        for name in re.findall(IDENTIFIER, claim):
            if name not in text:
                raise UnconfirmedError(f"{name} is not in its facts")

    def _working(self, line: Line, claim: str) -> tuple[list[Working], list[float]]:
        """The working of each check, and the numbers that the checks bear out."""
        working, results, outcomes = [], list[float](), []
        for check in line.checks:
            values, facts = self._run(check, line)
            holds = _holds(check, values, quantities(claim))
            shown = ", ".join(map(_shown, values[:_VALUES_SHOWN])) or "none"
            text = f"{check.what or 'The result'}: {shown}{', …' if values[_VALUES_SHOWN:] else ''}"
            said = check.says if isinstance(check.says, list) else [check.says]
            if not holds and check.op == "=" and all(_is_in(claim, value) for value in said):
                text += f"; the answer says {', '.join(map(_shown, said)) or 'none'}"
            working.append(Working(text=text, facts=facts, query=check.sql))
            outcomes.append(holds)
            given = " ".join(map(_shown, [*values, *(said if check.op != "=" else ())]))
            results += [number.value for number in quantities(given)] if holds else []
            results += [v for v in values if holds and isinstance(v, int | float)]
        # A claim may be false by a stated part, though its arithmetic is right.
        is_computed = line.basis == "computed" or line.verdict == "supported"
        if outcomes and is_computed and all(outcomes) != (line.verdict == "supported"):
            found = "; ".join(step.text for step in working)
            raise UnconfirmedError(f"its checks do not give that verdict ({found})")
        return working, results

    def _run(self, check: Check, line: Line) -> tuple[list[Value], list[int]]:
        try:
            result = self._tables.run(check.sql)
        except (sqlite3.Error, ValueError) as error:
            raise UnconfirmedError(f"its SQL failed ({error})") from None
        cited = [number - 1 for number in line.facts]
        if not result.reads_evidence:
            text = unescaped(" ".join([self._question, *(self._evidence[i].text for i in cited)]))
            held = {abs(number.value) for number in quantities(text)}
            literals = [abs(number.value) for number in quantities(check.sql)]
            if held.isdisjoint(literals) or (literals == result.values and check.op == "="):
                raise UnconfirmedError("its SQL computes nothing from the evidence")
        return result.values, result.facts if len(result.facts) > 1 else cited or result.facts


def _pieces(quotes: Sequence[str]) -> Iterator[str]:
    """The parts of each quote between its ellipses. One such as "the" shows nothing."""
    return (
        p.strip()
        for quote in quotes
        for p in re.split(r"\.\.\.|…", quote)
        if terms(p) or p.istitle()
    )


def _holds(check: Check, values: Sequence[Value], numbers: Sequence[Quantity]) -> bool:
    said = check.says if isinstance(check.says, list) else [check.says]
    if check.op in _ORDERS:
        sizes = [_size(value) for value in (*values, *said)]
        if len(said) != 1 or not values or None in sizes:
            raise UnconfirmedError(
                f"{check.op} needs numbers or dates, and the SQL gave {values[:3]}"
            )
        return all(_ORDERS[check.op](size, sizes[-1]) for size in sizes[:-1])  # type: ignore[arg-type]
    equal = [[_equal(value, one, numbers) for one in said] for value in values]
    is_same = all(map(any, equal)) and all(any(row[at] for row in equal) for at in range(len(said)))
    return is_same == (check.op == "=")


def _equal(value: Value, said: Said, numbers: Sequence[Quantity]) -> bool:
    ours, theirs = _size(value), _size(said)
    if ours is None or theirs is None or (isinstance(value, str) and isinstance(said, str)):
        return value is not None and keys(_shown(value)) == keys(_shown(said))
    # The claim's own digits say how far it has rounded.
    is_rounded = any(number.value == theirs and number.equals(ours) for number in numbers)
    return is_rounded or abs(ours - theirs) <= 1e-9 * abs(ours)


def _size(value: Value) -> float | None:
    return magnitude(value) if isinstance(value, str) else value


def _is_in(claim: str, value: Said) -> bool:
    if isinstance(value, str):
        return find_words(claim, value) is not None
    return any(number.value == value for number in quantities(claim))


def _shown(value: Value) -> str:
    if isinstance(value, bool) or value is None:
        return "none" if value is None else str(value).lower()
    return value if isinstance(value, str) else number_text(value)
