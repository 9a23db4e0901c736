"""python -m training.examples OUT.jsonl [--worlds N] [--rounds N]

Writes the pairs that the local checker would put to its model for each labelled claim, with the
right verdict for each, so that the adapter is trained on exactly what it will read.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from kg_explain.answers.blocks import blocks
from kg_explain.answers.checkers.local.computing import computations
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Pair
from kg_explain.answers.checkers.local.premises import Line, Premise, premise_of
from kg_explain.answers.checkers.local.roles import (
    as_it_stands,
    offer_pair,
    referent_pair,
    refusal_pair,
    remark_pair,
    statements_of,
)
from kg_explain.answers.checkers.local.selection import select
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import Statement
from kg_explain.answers.splitting import as_evidence, in_context, pieces_of
from kg_explain.answers.text import terms
from kg_explain.traces.items import facts_of
from training import computed, listed, replying, stated
from training.cases import DATA, Case, labelled_answers
from training.spoiling import edge
from training.worlds import World, domains, fill

STATES, SILENT, CONTRADICTS, NEEDS_COMPUTING = range(4)
UNKNOWN = -1
"""For a line, that it is not known whether the verdict rests on it."""
_CLASSES = {"T": STATES, "N": SILENT, "F": CONTRADICTS}
_CLAIMS_A_WORLD = 24
_indexed = lru_cache(maxsize=2)(IndexedEvidence)


class Example(NamedTuple):
    pair: Pair
    verdict: int
    used: Sequence[int] = ()


def examples_of(case: Case, chance: random.Random) -> Iterator[Example]:
    """The pair of the core, or with its rivals; and where it may be asked, with computations."""
    claim = BoundClaim(
        _indexed(tuple(case.evidence)), case.question, Statement(case.statement, case.is_reply)
    )
    selection = select(claim)
    items = [*selection.core, *selection.others]
    premise = premise_of(claim, selection.core)
    # As often for a true claim as for a false one, or the length would give the label away.
    if not premise.lines or chance.random() < 0.4:
        premise = premise_of(claim, *selection)
    if case.computed:
        yield Example(premise.pair, NEEDS_COMPUTING)
    else:
        yield from _plain(case, claim, premise)
    if (case.computed or chance.random() < 0.1) and (found := computations(claim, items)):
        second = premise_of(claim, *selection, found)
        yield from _computed(case, claim, second) if case.computed else _plain(case, claim, second)


def _plain(case: Case, claim: BoundClaim, premise: Premise) -> Iterator[Example]:
    if case.facts is None or case.label == "N":
        yield Example(premise.pair, _CLASSES[case.label])
        return
    shown = {line.item.fact for line in premise.lines if line.item}
    used = [_is_used(case, claim, line, premise.lines) for line in premise.lines]
    if case.facts <= shown or (case.label == "F" and case.facts & shown):
        yield Example(premise.pair, _CLASSES[case.label], used)
    elif case.label == "F":
        yield Example(premise.pair, SILENT)
    else:
        # It is true, and selection missed a fact. Where that is likely, nothing must be flagged.
        yield Example(premise.pair, NEEDS_COMPUTING)


def _is_used(case: Case, claim: BoundClaim, line: Line, lines: Sequence[Line]) -> int:
    if line.computation:
        return 0
    if line.item is None:
        return int(not claim.asked_names <= {r for n in lines if n.item for r in n.item.roots})
    if line.item.fact not in (case.facts or ()):
        return 0
    # The labels name facts, and not their sentences.
    siblings = [n.item for n in lines if n.item and n.item.fact == line.item.fact]
    best = max(siblings, key=lambda item: claim.evidence.coverage(claim.roots, item))
    return 1 if best is line.item else UNKNOWN if claim.roots & line.item.roots - best.roots else 0


def _computed(case: Case, claim: BoundClaim, premise: Premise) -> Iterator[Example]:
    """A generated claim names its computation. For a written one, its facts must point to it."""
    facts = case.facts or frozenset()
    offered = {line: line.computation for line in premise.lines if line.computation}
    fits = {line: len(facts & {*c.facts}) / len(facts | {*c.facts}) for line, c in offered.items()}
    if case.computed != "any":
        meant = [n for n, c in offered.items() if c.kind == case.computed and fits[n] == 1][:1]
        used = [1 if n in meant else 0 if n.computation else UNKNOWN for n in premise.lines]
        used = [
            0 if n.item and n.item.fact not in facts else u
            for n, u in zip(premise.lines, used, strict=True)
        ]
        yield (
            Example(premise.pair, _CLASSES[case.label], used)
            if meant
            else Example(premise.pair, NEEDS_COMPUTING)
        )
        return
    meant = [
        line
        for line, c in offered.items()
        if fits[line] >= 0.6
        or (c.kind in ("absence", "conversion", "arithmetic") and fits[line] > 0)
    ]
    given = terms(" ".join(line.text for line in premise.lines))
    has_numbers = all(
        terms(claim.own[n.start : n.end]) <= given for n in claim.numbers if n.value > 2
    )
    if meant and (has_numbers or case.label == "F"):
        used = [
            UNKNOWN if n in meant or (n.item and n.item.fact in facts) else 0 for n in premise.lines
        ]
        yield Example(premise.pair, _CLASSES[case.label], used)
    elif not facts <= {line.item.fact for line in premise.lines if line.item} or not has_numbers:
        yield Example(premise.pair, NEEDS_COMPUTING)


def generated(world: World) -> Iterator[Example]:
    chance, makers = world.chance, stated.MAKERS | listed.MAKERS | computed.MAKERS | replying.MAKERS
    for make in chance.choices(list(makers), list(makers.values()), k=_CLAIMS_A_WORLD):
        with suppress(IndexError):
            case = make(world, chance.random() < 0.5)
            yield from examples_of(case, chance)
            if case.label == "T" and case.facts and not case.computed and chance.random() < 0.12:
                # A proof is checked on its few facts alone.
                few = [case.evidence[at] for at in sorted(case.facts)]
                yield from examples_of(
                    replace(case, evidence=few, facts=frozenset(range(len(few)))), chance
                )
    with suppress(IndexError):
        yield from _pronoun(world)
    with suppress(IndexError):
        yield _whole_refusal(world)


def _yes(pair: Pair, holds: bool) -> Example:
    return Example(pair, STATES if holds else SILENT)


def _pronoun(world: World) -> Iterator[Example]:
    chance, first = world.chance, edge(world)
    before = world.sentence(first)
    names = sorted(first[1:], key=before.find)
    can_tell = world.is_person(names[0]) != world.is_person(names[1])
    meant = chance.choice(names) if can_tell else names[0]
    if chance.random() < 0.35:
        before, names = (
            fill(chance.choice(world.vocabularies[first.relation]["ask_o"]), s=first.s),
            [first.s],
        )
        meant = first.o if world.is_person(first.s) != world.is_person(first.o) else first.s
        before = before if meant == first.o else f"Tell me about {first.s}."
    sentences = [
        world.sentence(atom) for atom in world.atoms if meant in atom[1:] and atom != first
    ]
    rest = chance.choice([s for s in sentences if s.startswith((f"{meant} ", f"{meant}'s "))])[
        len(meant) :
    ]
    forms = (
        chance.choice([("He", "His"), ("She", "Her")]) if world.is_person(meant) else ("It", "Its")
    )
    pronoun = forms[rest.startswith("'s")]
    for name in names:
        yield _yes(
            referent_pair([before], pronoun + rest.removeprefix("'s"), pronoun, name), name == meant
        )


def _whole_refusal(world: World) -> Example:
    chance, atom = world.chance, edge(world)
    own, other = (
        world.vocabularies[atom.relation],
        chance.choice([a for a in world.atoms if a.s == atom.s and a.relation != atom.relation]),
    )
    question, refuses = fill(chance.choice(own["ask_o"]), s=atom.s), chance.random() < 0.5
    measure = world.vocabularies[chance.choice(world.measures)]
    topic = f"the {chance.choice(measure['column']).lower()}"
    topic = fill(chance.choice(own["o_is"]), s=atom.s) if refuses else topic
    doubt = chance.choice(
        [
            "I could not find {}.",
            "The context does not give {}.",
            "As for {}, that is unknown.",
            "Sorry, {} is not stated.",
        ]
    ).format(topic)
    parts = [doubt, world.sentence(other if refuses else atom)][:: chance.choice([1, -1])]
    return _yes(refusal_pair(" ".join(parts), question), refuses)


def written_answers(path: Path, chance: random.Random) -> Iterator[Example]:
    """Each piece as the checker cuts it, with the worst label of the words that it holds."""
    for _, question, items, answer, marks in labelled_answers(path):
        evidence, pieces = facts_of(items), pieces_of(answer, blocks(answer))
        statements = statements_of(None, question, pieces, _indexed(evidence))
        for piece, statement in zip(pieces, statements, strict=True):
            held = [
                m
                for m in marks
                if min(m.end, piece.end) - max(m.start, piece.start)
                > min(m.end - m.start, piece.end - piece.start) / 2
            ]
            claims, labels = [m for m in held if m.label[0] in "TFN"], {m.label for m in held}
            if not held or (
                labels == {"X"}
                and piece.block.kind == "item"
                and piece.form != "lead-in"
                and len(piece.text) < 40
            ):
                continue
            if labels <= {"X", "R"} or chance.random() < 0.25 or piece.form != "clause":
                yield _yes(remark_pair(as_it_stands(piece)), labels == {"X"})
                yield _yes(refusal_pair(as_it_stands(piece)), not claims and "R" in labels)
            worst = next(
                (
                    [m for m in claims if m.label[0] == c]
                    for c in "FNT"
                    if any(m.label[0] == c for m in claims)
                ),
                [],
            )
            is_whole = all(piece.start <= m.start + 4 and m.end <= piece.end + 30 for m in worst)
            if worst and is_whole:
                is_computed = (any if worst[0].label[0] == "T" else all)(
                    m.label.endswith("c") for m in worst
                )
                facts = frozenset().union(*(mark.facts for mark in worst))
                case = Case(
                    question,
                    statement,
                    evidence,
                    worst[0].label[0],
                    facts,
                    "any" if is_computed else None,
                )
                for variant in _variants(case, chance):
                    yield from examples_of(variant, chance)


def _variants(case: Case, chance: random.Random) -> Iterator[Case]:
    """The case, mostly with less evidence around it; and now and then without what it needs."""
    needed, every = case.facts or frozenset(), range(len(case.evidence))
    share = 1.0 if case.computed else chance.choice([0.3, 0.7, 1.0])
    kept = [at for at in every if at in needed or chance.random() < share]
    facts = frozenset(kept.index(at) for at in needed if at in kept)
    yield replace(case, evidence=[case.evidence[at] for at in kept], facts=facts)
    if case.label == "T" and needed and not case.computed and chance.random() < 0.2:
        rest = [case.evidence[at] for at in kept if at not in needed]
        yield replace(case, evidence=rest, label="N", facts=frozenset())


def replies(chance: random.Random) -> Iterator[Example]:
    """Replies to one question, each checked against another."""
    for line in (DATA / "replies.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        question, every = row["question"], [(n, t) for n, g in enumerate(row["groups"]) for t in g]
        yield _yes(refusal_pair(chance.choice(row["groups"][0]), question), False)
        for (ours, given), (theirs, said) in permutations(every, 2):
            # A longer list does give each item of a shorter one.
            is_part = terms(said) - terms(question) < terms(given) and " and " in given
            if (ours == theirs == 0 and chance.random() < 0.8) or (
                ours != theirs and not is_part and chance.random() < 0.45
            ):
                case = Case(
                    question,
                    said,
                    as_evidence(question, given),
                    "T" if ours == theirs else "F",
                    is_reply=True,
                )
                yield next(examples_of(case, chance))
                if said == every[0][1] and chance.random() < 0.5:
                    yield next(
                        examples_of(
                            replace(case, statement=in_context(question, said), is_reply=False),
                            chance,
                        )
                    )


def roles(chance: random.Random) -> Iterator[Example]:
    questions = [
        json.loads(n)["question"] for n in (DATA / "replies.jsonl").read_text("utf-8").splitlines()
    ]
    for role, texts in json.loads((DATA / "roles.json").read_text("utf-8")).items():
        for text in texts:
            yield _yes(refusal_pair(text), role == "refusal")
            if role == "refusal":
                yield _yes(refusal_pair(text, chance.choice(questions)), True)
            else:
                yield _yes(remark_pair(text), role in ("no_claim", "offer"))
            if text.endswith(":"):
                yield _yes(offer_pair(text), role == "offer")


def lines_of(source: str, seed: int) -> list[str]:
    """The examples of one file of answers, of the replies, of the roles, or of one world."""
    chance = random.Random(seed)
    if source == "world":
        found = generated(World(chance, chance.choice(domains())))
    elif source in ("replies", "roles"):
        found = replies(chance) if source == "replies" else roles(chance)
    else:
        found = written_answers(DATA / "answers" / source, chance)
    rows = (
        {"premise": pair.marked_premise or "-", "claim": pair.claim, "verdict": v, "used": used}
        for pair, v, used in found
    )
    return [json.dumps({"source": source, **row}, ensure_ascii=False) + "\n" for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--worlds", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=1, help="over the written data")
    given = parser.parse_args()
    written = [*sorted(path.name for path in (DATA / "answers").iterdir()), "replies", "roles"]
    sources = written * given.rounds + ["world"] * given.worlds
    with ProcessPoolExecutor() as pool, given.out.open("w", encoding="utf-8") as file:
        for lines in pool.map(lines_of, sources, range(len(sources))):
            file.writelines(lines)


if __name__ == "__main__":
    main()
