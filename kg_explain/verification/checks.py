"""Which of an explanation's claims hold when they are run again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from graph_store.names import mentions
from kg_explain.analyses.table import analysis_checks
from kg_explain.answers.recurrence import Recurrence
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.alignment import warg
from kg_explain.pipeline.claims import answer_verdict
from kg_explain.pipeline.judges import ProofJudge
from kg_explain.pipeline.levels import LEVELS, pooled
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.replay import Check, Replay, all_of
from kg_explain.verification.claims import claim_checks
from kg_explain.verification.needs import need_checks
from perturb.games.game import Game
from perturb.games.oracle import Reply
from perturb.proofs.verdict import judge_memory, judge_proof

_SCORES_REPLAYED = 6
_HOP_CALLS = 8
# In nats. Hosted models and bfloat16 round differently from batch to batch.
_EXACT_TOLERANCE, _ROUGH_TOLERANCE = 0.02, 0.75


@dataclass(frozen=True)
class Verification:
    """Every check that was run. It is true when they all hold."""

    checks: tuple[Check, ...]

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)

    def __bool__(self) -> bool:
        return self.holds


def verify_prepared(explanation: Explanation, prepared: PreparedQuery) -> Verification:
    """Put each claim to the query's generator."""
    prepared.oracle.cache = None
    prepared.reader.checker.skip_cache()
    replay = Replay(explanation, prepared)
    whole = (_answer, _verdict) if explanation.proof.search == "whole_answer" else ()
    sets = (_sufficient, _necessary, _no_facts)
    groups = (
        *whole[:1],
        *sets,
        *whole[1:],
        claim_checks,
        need_checks,
        _spans,
        _scores,
        _arithmetic,
        analysis_checks,
    )
    return Verification(tuple(check for group in groups for check in group(replay)))


def _answer(replay: Replay) -> Iterator[Check]:
    e = replay.explanation
    if e.proof.regenerated_answer is not None:
        yield replay.check_changes("The logged answer does not come back", replay.full)
    elif e.verdict == "unstable":
        yield _check_varies(replay)
    else:
        yield replay.check_gives(f'All the facts give "{e.answer}"', replay.full, e.answer)


def _check_varies(replay: Replay) -> Check:
    claim = "The same prompt gives different answers"
    entries = replay.explanation.ledger.entries
    context = max(entries, key=lambda entry: len(set(entry.answers))).facts if entries else []
    facts, oracle = [replay.facts[index] for index in context], replay.prepared.oracle
    answers = (oracle.generate([facts], fresh=True)[0].text for _ in range(30))
    first = next(answers)
    varied = not oracle.deterministic and any(not replay.prepared.same(first, a) for a in answers)
    return Check(claim, varied, "" if varied else f'always got "{first}"')


def _sufficient(replay: Replay) -> Iterator[Check]:
    e = replay.explanation
    if e.sufficient is None:
        return
    kept = tuple(sorted(set(e.sufficient)))
    claim = (
        "The sufficient facts alone give the answer"
        if kept
        else "The model also gives the answer with no facts"
    )
    yield replay.check_gives(claim, kept, e.answer)
    if kept and e.proof.sufficient_minimality != "cut_short":
        drops = (
            replay.check_changes(_without_label(replay, i), tuple(j for j in kept if j != i))
            for i in kept
        )
        yield all_of("None of the sufficient facts can be dropped", drops)
    if e.linking:
        removals = (
            replay.check_changes(_without_label(replay, i), replay.without([i])) for i in e.linking
        )
        yield all_of("Removing any linking fact changes the answer", removals)


def _necessary(replay: Replay) -> Iterator[Check]:
    e = replay.explanation
    if e.necessary is None:
        return
    rest = replay.without(e.necessary)
    yield replay.check_changes("Removing the necessary facts changes the answer", rest)
    new = e.proof.answer_without_necessary
    if new is not None and not (e.proof.noise and e.proof.noise.changed):
        yield replay.check_gives(f'It becomes "{new}"', rest, new)
    if len(e.necessary) > 1 and e.proof.necessary_minimality != "cut_short":
        returns = (
            replay.check_gives(
                f'with "{replay.facts[i].text}"', tuple(sorted([*rest, i])), e.answer
            )
            for i in e.necessary
        )
        yield all_of("Putting any one of them back restores it", returns)


def _no_facts(replay: Replay) -> Iterator[Check]:
    e = replay.explanation
    answer = e.proof.answer_without_facts
    if answer is None:
        return
    claim = f'With no facts the model says "{answer}"'
    if not any(answer in entry.answers for entry in e.ledger.entries if not entry.facts):
        yield Check(claim, False, "the saved model calls show something else")
    elif not (e.proof.noise and e.proof.noise.changed):
        yield replay.check_gives(claim, (), answer)


def _verdict(replay: Replay) -> Iterator[Check]:
    e, prepared = replay.explanation, replay.prepared
    is_proved = e.sufficient is not None and e.proof.sufficient_minimality != "cut_short"
    if e.verdict == "unstable" or (e.verdict == "undetermined" and not is_proved):
        return
    judge = ProofJudge(prepared)
    verdict: str
    if judge.refuses(e.answer):
        verdict = "abstained"
    elif replay.check_gives("", (), e.answer).holds:
        verdict = judge_memory(judge, e.answer).verdict
    elif not is_proved:
        verdict = "undetermined"
    else:
        # A hop test that the budget or the generator stopped is not held against the document.
        game = Game(
            prepared.facts,
            prepared.oracle,
            _HOP_CALLS,
            same=prepared.same,
            original=Reply(e.answer),
        )
        finding = judge_proof(game, judge, [*(e.sufficient or ()), *(e.linking or ())])
        was_cut = e.linking is None or (finding.hop_tests and not e.proof.hop_tests)
        was_cut = was_cut or (finding.verdict == "shortcut" and not e.ledger.answer_ended)
        verdict = e.verdict if was_cut and e.verdict == "undetermined" else finding.verdict
        verdict = answer_verdict(finding, e.claims)[0] if verdict == "grounded" else verdict
    yield Check(f"The verdict is {e.verdict}", verdict == e.verdict, f"got {verdict}")


def _spans(replay: Replay) -> Iterator[Check]:
    """Where the claims are not known, the spans are all that says what supports the words."""
    recurrence = Recurrence(replay.prepared.reader)
    for span in replay.explanation.spans if "claims" in replay.explanation.unknown else ():
        if span.facts is not None and span.status == "exact":

            def stated(answer: str, text: str = span.text) -> bool:
                return mentions(answer, text) or bool(recurrence.made(text, answer).made)

            source = "Its supporting facts give" if span.facts else "With no facts the model says"
            yield replay.check(f'{source} "{span.text}"', tuple(sorted(span.facts)), stated)


def _scores(replay: Replay) -> Iterator[Check]:
    e, oracle = replay.explanation, replay.prepared.oracle
    scored = [(entry.facts, entry.log_prob) for entry in e.ledger.entries if entry.log_prob]
    if scored:
        oracle.prepare_scores(replay.prepared.facts, Reply(e.answer))
    if not scored or not oracle.can_score:
        return
    sample = scored[:: math.ceil(len(scored) / _SCORES_REPLAYED)]
    contexts = [[replay.facts[index] for index in facts] for facts, _ in sample]
    again = oracle.score(contexts, Reply(e.answer, ended=e.ledger.answer_ended))
    gap = max(abs(new.log_prob - old) for new, (_, old) in zip(again, sample, strict=True))
    made_by = e.setup.generator
    rough = made_by is not None and (made_by.kind == "hosted" or made_by.dtype == "bfloat16")
    yield Check(
        f"{len(sample)} of the {len(scored)} saved scores come back",
        gap <= (_ROUGH_TOLERANCE if rough else _EXACT_TOLERANCE),
        f"largest difference {gap:.2g}",
    )


def _arithmetic(replay: Replay) -> Iterator[Check]:
    e = replay.explanation
    if e.levels.edge is None:
        return
    pairs = zip(e.evidence, e.levels.edge.units, strict=True)
    agree = all((f.influence, f.reliance) == (u.influence, u.reliance) for f, u in pairs)
    yield Check("Each fact's influence matches the score of its edge", agree)
    wrong = [level for level in LEVELS if not _warg_follows(e, level)]
    yield Check("WARG follows from the saved scores", not wrong, ", ".join(wrong))


def _warg_follows(e: Explanation, level: str) -> bool:
    scores, stated = getattr(e.levels, level), getattr(e.alignment, level)
    if scores is None or e.alignment.basis == "none":
        return stated.warg is None and stated.influence_warg is None
    asked = {node.id for node in e.question_entities} if level == "node" else set()
    compared = [unit for unit in scores.units if unit.id not in asked]
    if not all(unit.is_known for unit in compared):
        return stated.warg is None
    relevance = [unit.relevance for unit in compared]
    if None in relevance:
        relevance = [
            pooled(level, [-(e.evidence[i].rank or 0) for i in unit.facts]) for unit in compared
        ]
    pairs = [(stated.warg, warg(relevance, [unit.effect for unit in compared]))]
    if stated.influence_warg is not None:
        influence = [unit.influence_or_reliance for unit in compared]
        pairs.append((stated.influence_warg, warg(relevance, influence)))
    return all(a == b or (a is not None and b is not None and abs(a - b) < 1e-6) for a, b in pairs)


def _without_label(replay: Replay, index: int) -> str:
    return f'without "{replay.facts[index].text}"'
