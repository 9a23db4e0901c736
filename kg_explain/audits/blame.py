"""The sources behind wrong answers or, with no gold, behind claims that other sources deny.

With gold, a source is at fault where a wrong answer rests on it, and also where it contradicts a
correct one: that the model did not follow it there is luck.

Each source gets Fisher's exact test among the answers on which any source spoke. The strongest is
accused if it passes Tarone's correction (Biometrics 46, 1990). Its answers are then set aside, so
a source that only stood beside it is cleared, and the next is tried at a step-wise looser level.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from kg_explain.audits.accounts import Account, AnswerAccounts, Statement
from kg_explain.audits.shapes import Suspect, SuspectBasis, SuspectFact

_LEVEL = 0.05
_LEAST_FAULTS = 2
_FACTS_LISTED = 25


@dataclass
class _Record:
    """The answers on which one source spoke, and its accounts in those that went badly."""

    source: str
    answers: set[int] = field(default_factory=set)
    faults: dict[int, list[Account]] = field(default_factory=dict)

    def tie_break(self) -> tuple[int, int, int, str]:
        """Of equals: the one that holds the answer itself, is outnumbered, and is followed."""
        accounts = [account for held in self.faults.values() for account in held]
        return (
            -sum(account.gives_answer for account in accounts),
            -sum(len(account.denials) > len(account.statements) for account in accounts),
            -sum(account.followed for account in accounts),
            self.source,
        )


def find_suspects(cases: Sequence[AnswerAccounts], arguments: Sequence[str]) -> list[Suspect]:
    """The likeliest cause first. `arguments` name the audit in the command that tests each."""
    judged = [case for case in cases if case.correct is not None]
    unjudged = [case for case in cases if case.correct is None]
    found = [*_suspects_among(judged, "wrong_answers"), *_suspects_among(unjudged, "disagreement")]
    suspects: dict[str, Suspect] = {}
    for suspect in found:
        sources = [suspect["source"], *(copy["source"] for copy in suspect["copies"])]
        flags = [word for source in sources for word in ("--without-source", source)]
        command = shlex.join(["kg-explain", "impact", *arguments, *flags])
        suspects.setdefault(suspect["source"], {**suspect, "command": command})
    return list(suspects.values())


def _suspects_among(cases: Sequence[AnswerAccounts], basis: SuspectBasis) -> Iterator[Suspect]:
    ids = {case.position: case.id for case in cases}
    everything = _records(cases, basis, with_rivals=False)
    for rank in range(1, len(everything) + 1):
        records = _records(cases, basis, with_rivals=True)
        p_values, tests = _fisher(records)
        ranked = sorted(zip(p_values, records, strict=True), key=lambda p: (p[0], p[1].tie_break()))
        if not ranked or len(ranked[0][1].faults) < _LEAST_FAULTS:
            return
        p_value, top = ranked[0]
        if p_value * tests > _LEVEL * rank:
            return
        whole = next((r for r in everything if r.source == top.source and r.faults), None)
        equals = [record for p, record in ranked[1:] if p == p_value]
        twins = {record.source for record in equals if record.faults.keys() == top.faults.keys()}
        if whole is not None:
            denied = len(top.faults.keys() - whole.faults.keys())
            suspect = _as_suspect(whole, everything, ids, twins, basis, p_value)
            yield {**suspect, "correct_answers_denied": denied}
        cases = [case for case in cases if case.position not in top.faults]


def _records(
    cases: Sequence[AnswerAccounts], basis: SuspectBasis, *, with_rivals: bool
) -> list[_Record]:
    records: dict[str, _Record] = {}
    for case in cases:
        for account in case.accounts:
            if basis == "disagreement":
                is_fault = bool(account.denials)
            elif account.followed:
                is_fault = not case.correct
            elif with_rivals and account.is_rival and case.correct:
                is_fault = True
            else:
                continue
            for source in dict.fromkeys(statement.source for statement in account.statements):
                record = records.setdefault(source, _Record(source))
                record.answers.add(case.position)
                if is_fault:
                    record.faults.setdefault(case.position, []).append(account)
    return list(records.values())


def _totals(records: Sequence[_Record]) -> tuple[set[int], set[int]]:
    answers = {position for record in records for position in record.answers}
    return answers, {position for record in records for position in record.faults}


def _fisher(records: Sequence[_Record]) -> tuple[list[float], int]:
    """Each source's one-sided p-value, and how many sources have enough answers to count."""
    if not records:
        return [], 1
    answers, faults = map(len, _totals(records))
    sizes = np.array([len(record.answers) for record in records])
    seen = np.array([len(record.faults) for record in records])
    p_values = stats.hypergeom.sf(seen - 1, answers, faults, sizes)
    least = stats.hypergeom.pmf(np.minimum(sizes, faults), answers, faults, sizes)
    tests = next(k for k in range(1, len(records) + 1) if np.sum(least <= _LEVEL / k) <= k)
    return [float(f"{p:.6g}") for p in p_values], tests


def _as_suspect(
    record: _Record,
    records: Sequence[_Record],
    ids: dict[int, str],
    twins: set[str],
    basis: SuspectBasis,
    p_value: float,
) -> Suspect:
    answers, faults = _totals(records)
    facts: dict[tuple[str, str], list[tuple[int, Statement, Account]]] = defaultdict(list)
    copies: dict[str, dict[int, str]] = defaultdict(dict)
    for position, accounts in record.faults.items():
        for account in accounts:
            own = next(s for s in account.statements if s.source == record.source)
            facts[own.fact, own.quote].append((position, own, account))
            for other in (s for s in account.statements if s.source != record.source):
                copies[other.source].setdefault(position, other.quote)
    ranked = sorted(facts.values(), key=lambda uses: (-len(uses), not uses[0][2].gives_answer))
    denying = Counter(s.source for uses in ranked for *_, a in uses for s in a.denials)
    return {
        "source": record.source,
        "answers": len(record.answers),
        "faults": len(record.faults),
        "other_answers": len(answers - record.answers),
        "other_faults": len(faults - record.answers),
        "questions": [ids[position] for position in record.faults],
        "facts": [_fact(uses, ids) for uses in ranked[:_FACTS_LISTED]],
        "copies": [
            {"source": source, "quote": next(iter(quotes.values())), "answers": len(quotes)}
            for source, quotes in sorted(copies.items(), key=lambda item: -len(item[1]))
        ],
        "denied_by": [source for source, _ in denying.most_common()],
        "inseparable_from": sorted(twins - copies.keys()),
        "basis": basis,
        "p_value": p_value,
        "correct_answers_denied": 0,
        "command": "",
    }


def _fact(uses: Sequence[tuple[int, Statement, Account]], ids: dict[int, str]) -> SuspectFact:
    _, own, account = uses[0]
    return {
        "quote": own.quote,
        "triple": list(own.triple) if own.triple else None,
        "questions": list(dict.fromkeys(ids[position] for position, *_ in uses)),
        "denials": [
            {"source": s.source, "quote": s.quote, "triple": list(s.triple) if s.triple else None}
            for s in account.denials
        ],
    }
