"""What to change, in plain words, the finding that touches most answers first."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kg_explain.audits.row import Row
from kg_explain.audits.usage import GraphUsage, Usage

Finding = dict[str, Any]

_EXAMPLES = 10
_PROOFS_KEPT = 0.95
# A wrong answer outweighs one that is only fragile, and that outweighs waste.
_WRONG, _FRAGILE, _WASTE = 1.0, 0.1, 0.02
_STAGES = {
    "not_in_graph": (
        "The graph does not hold the right answer",
        "Add the missing facts, or check whether the gold answers are right.",
    ),
    "not_retrieved": (
        "The retriever misses facts that the graph holds",
        "Retrieve more facts with --top-k, or try another --encoder.",
    ),
    "cut_from_prompt": (
        "The right facts are retrieved but do not reach the prompt",
        "Use a model with a larger window, or shorter evidence.",
    ),
    "retrieved_but_ignored": (
        "The generator has the right facts and does not use them",
        "Reword the prompt with --template, or try a stronger --model.",
    ),
    "followed_wrong_fact": (
        "The generator follows a wrong fact while the right ones are in the prompt",
        "Rank better, or try a stronger --model. Check that the facts it followed are true.",
    ),
    "answered_from_memory": (
        "The generator answers wrongly from memory",
        "Tell it in the prompt to use only the facts, or try a stronger --model.",
    ),
}


def rank_findings(rows: Sequence[Row], usage: GraphUsage) -> list[Finding]:
    """Each has a `title`, its `evidence`, the `advice`, and the ids of some `examples`."""
    found = [*_by_stage(rows), *_by_question(rows), *_smallest_top_k(rows), *_by_graph(rows, usage)]
    found.sort(key=lambda pair: -pair[0])
    return [finding for weight, finding in found if weight]


def _finding(
    weight: float, title: str, evidence: str, advice: str, touched: Iterable[Row]
) -> tuple[float, Finding]:
    ids = [row.id for row in touched]
    words = {"title": title, "evidence": evidence, "advice": advice}
    return weight * len(ids), {**words, "questions": len(ids), "examples": ids[:_EXAMPLES]}


def _by_stage(rows: Sequence[Row]) -> Iterator[tuple[float, Finding]]:
    wrong = [row for row in rows if row.correct is False]
    for stage, (title, advice) in _STAGES.items():
        touched = [row for row in wrong if row.stage == stage]
        evidence = f"{len(touched)} of {len(wrong)} wrong answers."
        if stage == "followed_wrong_fact" and (cut := _best_cut(rows, touched)):
            k, freed, lost = cut
            evidence += (
                f" In {freed} of them the right facts are in the top {k} and the fact followed is "
                f"not; {lost} correct answers rest on a fact below that."
            )
            advice = f"Give it fewer facts: try --top-k {k}."
        if stage == "retrieved_but_ignored" and (top := _top_k_for_most_proofs(rows)):
            buried = sum((row.gold_rank or row.facts) <= top < row.facts for row in touched)
            if 2 * buried > len(touched):
                evidence += f" In {buried} of them the right facts are in the top {top}."
                advice = f"Take the others away with --top-k {top}. Failing that: {advice.lower()}"
        yield _finding(_WRONG, title, evidence, advice, touched)


def _best_cut(rows: Sequence[Row], misled: Sequence[Row]) -> tuple[int, int, int] | None:
    """The top-k that removes most misleading facts for the fewest proofs of correct answers."""
    ranks = [(row.gold_rank, row.proof_rank) for row in misled if row.gold_rank and row.proof_rank]
    proofs = [row.proof_rank for row in rows if row.correct and row.proof_rank]
    cuts = [
        (k, sum(gold <= k < followed for gold, followed in ranks), sum(rank > k for rank in proofs))
        for k in range(1, max((followed for _, followed in ranks), default=1))
    ]
    best = max(cuts, key=lambda cut: (cut[1] - cut[2], cut[0]), default=None)
    return best if best and best[1] > best[2] else None


def _by_question(rows: Sequence[Row]) -> Iterator[tuple[float, Finding]]:
    done = [row for row in rows if row.error is None]
    failed = [row for row in rows if row.error is not None]
    if failed:
        evidence = f"{len(failed)} of {len(rows)}. The first: {failed[0].error}"
        advice = "Mend the cause and run the same command: only these are tried again."
        yield _finding(_WRONG, "Some questions could not be explained", evidence, advice, failed)
    if cut := [row for row in done if row.prompt_cut]:
        evidence = f"It was seen to for {len(cut)} of {len(done)} questions."
        advice = "These results are unsafe. Enlarge its window, clear the cache and audit again."
        # It undermines every other finding, so it comes first.
        yield _finding(len(rows), "The server cuts the prompt", evidence, advice, cut)
    trusted = [row for row in done if row.correct is not False]
    kinds = (
        (
            "Answers come from the model's memory, not from the graph",
            [row for row in trusted if row.verdict == "memory"],
            "Not known to be wrong, but the same with no facts at all",
            "Test with facts that the model cannot know: these may not follow the graph.",
        ),
        (
            "Answers rest on a shortcut",
            [row for row in trusted if row.verdict == "shortcut"],
            "Not known to be wrong, but from facts that do not lead from the question",
            "They may be right only because no rival was retrieved. Do not count on them.",
        ),
        (
            "Answers change with the wording of the question",
            [row for row in done if row.answer_change],
            "Changed under a rephrasing",
            "Rewrite questions to one form before retrieval, or try another --encoder.",
        ),
        (
            "Answers are not repeatable",
            [row for row in done if row.verdict == "unstable"],
            "Did not come back from the same prompt",
            "Set the temperature to 0, and check that the model is the one that was logged.",
        ),
        (
            "The budget is too small for a verdict",
            [row for row in done if row.out_of_budget],
            "Undetermined",
            "Raise --budget.",
        ),
        (
            "Some answers could not be judged",
            [row for row in done if row.verdict == "undetermined" and not row.out_of_budget],
            "Undetermined",
            "Each explanation gives its reason.",
        ),
        (
            "Answers make claims that the evidence does not state",
            [row for row in done if row.verdict == "unsupported"],
            "With an unsupported or contradicted claim",
            "Open their pages, which show those claims first.",
        ),
    )
    for title, touched, what, advice in kinds:
        yield _finding(_FRAGILE, title, f"{what}: {len(touched)} of {len(done)}.", advice, touched)


def _proved(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.proof_rank and row.correct is not False]


def _top_k_for_most_proofs(rows: Sequence[Row]) -> int | None:
    ranks = sorted(row.proof_rank or 0 for row in _proved(rows))
    return ranks[math.ceil(_PROOFS_KEPT * len(ranks)) - 1] if ranks else None


def _smallest_top_k(rows: Sequence[Row]) -> Iterator[tuple[float, Finding]]:
    proved, most = _proved(rows), _top_k_for_most_proofs(rows)
    ranks = sorted(row.proof_rank or 0 for row in proved)
    if most is None:
        return
    evidence = (
        f"The smallest top-k that keeps all {len(ranks)} proofs is {ranks[-1]}; {most} keeps "
        f"{sum(rank <= most for rank in ranks)}. Prompts hold up to {max(r.facts for r in proved)} "
        "facts. Wrong answers are not counted."
    )
    advice = f"Try --top-k {most} for shorter prompts, and check it with kg-explain compare."
    padded = [row for row in proved if row.facts > most]
    yield _finding(_WASTE, "Fewer facts would keep the proofs", evidence, advice, padded)


def _by_graph(rows: Sequence[Row], usage: GraphUsage) -> Iterator[tuple[float, Finding]]:
    kinds = (
        (
            "fact",
            "wrong",
            _WRONG,
            "One fact is behind several wrong answers",
            "Check that it is true.",
        ),
        (
            "fact",
            "critical",
            _FRAGILE,
            "Several answers hang on one fact",
            "Check it and its source with care: nothing else in the prompt backs it up.",
        ),
        (
            "relation",
            "bridge",
            _WASTE,
            "The retriever under-ranks a relation that proofs need",
            "Rank whole paths, or give this relation a label closer to how people ask.",
        ),
    )
    for kind, by, weight, title, advice in kinds:
        for top in usage.top(kind, by, 1):
            touched = [rows[position] for position in getattr(top, by)]
            if len(touched) > 1:
                yield _finding(weight, title, _counted(top, by, len(touched)), advice, touched)
    for top in usage.top("relation", "never_used", 1):
        title, advice = "A relation is retrieved and never used", "Leave it out of retrieval."
        evidence = f"“{top.label}” was in {top.retrieved} prompts, and mattered in none."
        _, finding = _finding(0, title, evidence, advice, [])
        yield _WASTE * top.retrieved / 2, {**finding, "questions": top.retrieved}


def _counted(usage: Usage, by: str, count: int) -> str:
    what = {
        "wrong": f"is in the proof of {count} wrong answers",
        "critical": f"changes {count} answers when it alone is removed",
        "bridge": f"is in the proof, but low in the ranking, for {count} answers",
    }
    return f"“{usage.label}” {what[by]}."
