"""What to change, in plain words: suspects first, then whatever touches most answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kg_explain.audits.advice import FRAGILE, WASTE, WRONG, Controls, Finding, in_order
from kg_explain.audits.row import Row
from kg_explain.audits.shapes import Advice, Suspect
from kg_explain.audits.stage_findings import (
    by_stage,
    by_suspect,
    rows_with_proof,
    top_k_for_most_proofs,
)
from kg_explain.audits.usage import GraphUsage
from viz.audit_wording import GRAPH_STAGES

_CHECK = "Run kg-explain graph check GRAPH --audit DIR for the facts and their fixes."
_WARNINGS = {
    "source_missing": ("Answers rest on facts whose source is gone", _CHECK),
    "against_source": ("Answers rest on facts that their own passages deny", _CHECK),
    "not_in_source": ("Answers rest on facts that their passages do not state", _CHECK),
    "expired": ("Answers rest on expired facts", "Leave expired facts out of retrieval."),
    "merged_entity": ("Answers rest on an entity that may be two things", _CHECK),
    "conflict": ("Answers rest on facts that other facts dispute", _CHECK),
    "empty_result": (
        "Answers rest on a query that returned nothing",
        "Check the names, labels and directions in those queries against the graph.",
    ),
    "row_limit": ("Answers count rows that a limit cut short", "Count in the query itself."),
    "query_mismatch": (
        "Queries ask for something else than the question",
        "Give the query's writer the graph's schema, and examples of such questions.",
    ),
}


def rank_findings(
    rows: Sequence[Row],
    usage: GraphUsage,
    suspects: Sequence[Suspect],
    settings: Mapping[str, Any],
    *,
    tried_a_cut: bool = False,
) -> list[Advice]:
    """All that the audit advises, the most urgent first. A cut that was tried replaces a guess."""
    controls = Controls.of(settings)
    blamed = {question for suspect in suspects for question in suspect["questions"]}
    others = [
        *by_stage(rows, blamed, controls),
        *_by_question(rows, controls),
        *_by_warning(rows),
        *(() if tried_a_cut else _smallest_top_k(rows, controls)),
        *_by_fact(rows, usage, blamed),
        # With no context, what the user's own retriever does was not seen.
        *(() if any(row.without_context for row in rows) else _by_relation(rows, usage)),
    ]
    return in_order([*_cut_prompts(rows), *_without_context(rows), *by_suspect(suspects)], others)


def _ids(rows: Sequence[Row]) -> list[str]:
    return [row.id for row in rows]


def _cut_prompts(rows: Sequence[Row]) -> Iterator[Finding]:
    """It undermines every other finding, so it comes first."""
    if cut := [row for row in rows if row.prompt_cut]:
        evidence = f"This was seen for {len(cut)} of {len(rows)} questions."
        advice = (
            "These results are not reliable. Enlarge the server's context window, clear the "
            "cache and audit again."
        )
        yield Finding(WRONG, "The server cuts the prompt", evidence, advice, _ids(cut))


def _without_context(rows: Sequence[Row]) -> Iterator[Finding]:
    if unseen := [row for row in rows if row.without_context]:
        title = "The evidence here is not what the model saw"
        evidence = (
            f"{len(unseen)} of {len(rows)} answers were logged with no context, so they were read "
            "against the graph as it is now."
        )
        yield Finding(WRONG, title, evidence, "Log each answer's context with it.", _ids(unseen))


def _by_warning(rows: Sequence[Row]) -> Iterator[Finding]:
    known = [row for row in rows if row.warnings is not None]
    for kind, (title, advice) in _WARNINGS.items():
        touched = [row for row in known if kind in (row.warnings or "").split()]
        evidence = f"{len(touched)} of {len(known)} answers. Their pages show each warning."
        yield Finding(WRONG / 2, title, evidence, advice, _ids(touched))


def _by_question(rows: Sequence[Row], controls: Controls) -> Iterator[Finding]:
    done = [row for row in rows if row.error is None]
    if failed := [row for row in rows if row.error is not None]:
        evidence = f"{len(failed)} of {len(rows)}. The first: {failed[0].error}"
        advice = "Fix the cause, and run the same command. Only these questions are tried again."
        title = "Some questions could not be explained"
        yield Finding(WRONG, title, evidence, advice, _ids(failed))
    trusted = [row for row in done if row.correct is not False]
    encoder = ", or try another --encoder" if controls.retriever else ""
    kinds = (
        (
            "Answers come from the model's memory, not from the evidence",
            [row for row in trusted if row.verdict == "memory"],
            "Answers that stay the same without the facts",
            "These answers may not change when your sources do. Test with facts that the model "
            "cannot know.",
        ),
        (
            "Answers rest on a shortcut",
            [row for row in trusted if row.verdict == "shortcut"],
            "Answers from facts that are not linked to the question",
            "They may be right only because no competing fact was retrieved. Do not rely on them.",
        ),
        (
            "Answers change with the wording of the question",
            [row for row in done if row.answer_change],
            "Changed under a rephrasing",
            f"Rewrite questions to one form before retrieval{encoder}.",
        ),
        (
            "Nothing that is retrieved resembles what some questions ask for",
            [row for row in done if row.weak_retrieval and row.correct is None],
            "With no gold answer to judge by",
            "Read these answers with care: the graph may not hold what they ask.",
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
        evidence = f"{what}: {len(touched)} of {len(done)}."
        yield Finding(FRAGILE, title, evidence, advice, _ids(touched))


def _smallest_top_k(rows: Sequence[Row], controls: Controls) -> Iterator[Finding]:
    kept, most = rows_with_proof(rows), top_k_for_most_proofs(rows)
    ranks = sorted(row.proof_rank or 0 for row in kept)
    if most is None or any(row.stage == "not_retrieved" for row in rows):
        return
    top = "The top fact alone was" if most == 1 else f"The top {most} facts were"
    enough = sum(rank <= most for rank in ranks)
    rest = "" if enough == len(ranks) else f" The others needed up to {ranks[-1]}."
    share = f"{enough} of the" if rest else "all"
    evidence = (
        f"{top} enough for {share} {len(ranks)} answers that have a proof and are not known to "
        f"be wrong.{rest} Prompts hold up to "
        f"{max(row.facts for row in kept)} facts."
    )
    fewer = controls.fewer_facts(most)
    size = most, f"Try {fewer} for shorter prompts, and check it with kg-explain compare."
    padded = _ids([row for row in kept if row.facts > most])
    yield Finding(WASTE, "Fewer facts would be enough", evidence, None, padded, size)


def _by_fact(rows: Sequence[Row], usage: GraphUsage, blamed: set[str]) -> Iterator[Finding]:
    for top in usage.top("fact", "wrong"):
        ids = [rows[position].id for position in top.wrong]
        # A fact that right answers rest on as often has only stood near the fault.
        if len(ids) > 1 and blamed.isdisjoint(ids) and 2 * len(ids) > len(top.answers):
            evidence = f"The main claim of {len(ids)} wrong answers rests on “{top.label}”."
            title = "One fact is behind several wrong answers"
            yield Finding(WRONG, title, evidence, "Check that it is true.", ids)
            break
    for top in usage.top("fact", "critical", 1):
        if len(ids := [rows[position].id for position in top.critical]) > 1:
            evidence = f"“{top.label}” changes {len(ids)} answers when it alone is removed."
            advice = "Check it and its source with care: nothing else in the prompt confirms it."
            yield Finding(FRAGILE, "Several answers depend on one fact", evidence, advice, ids)


def _by_relation(rows: Sequence[Row], usage: GraphUsage) -> Iterator[Finding]:
    for top in usage.top("relation", "bridge", 1):
        if len(ids := [rows[position].id for position in top.bridge]) > 1:
            title = "The retriever under-ranks a relation that proofs need"
            evidence = f"“{top.label}” is in the proof, but ranked low, for {len(ids)} answers."
            advice = "Rank whole paths, or give this relation a label closer to how people ask."
            yield Finding(WASTE, title, evidence, advice, ids)
    # What a wrong answer did not use may be just what it should have.
    is_sound = not any(row.stage not in (None, *GRAPH_STAGES) for row in rows)
    # An answer that was only read may need facts that it does not repeat.
    if is_sound and not any(row.verdict == "supported" for row in rows):
        for top in usage.top("relation", "never_used", 1):
            title = "A relation is retrieved and never used"
            evidence = f"“{top.label}” was in {top.retrieved} prompts, and no answer rests on it."
            advice = "If these questions are typical, leave it out of retrieval, and compare."
            yield Finding(WASTE / 2, title, evidence, advice, [], questions=top.retrieved)
