"""Where the right answer of one question is, and at which stage a wrong answer lost it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from graph_store.facts import Fact
from graph_store.store import Store
from kg_explain.analyses.running import AnalysedRun
from kg_explain.answers.leads import values_in
from kg_explain.answers.reader import Reader
from kg_explain.audits import gold
from kg_explain.audits.graph_stages import Loss, loss_before_graph, split_entity
from kg_explain.audits.questions import Item
from kg_explain.audits.result import Stage
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.retrieval.linking import named_entities
from perturb.games.oracle import BudgetExhaustedError


@dataclass(frozen=True)
class GoldPlace:
    """How far the gold came. None is unknown."""

    retrieved: float | None
    in_prompt: float | None
    """Both are the share of the gold facts, or with gold answers only, 0 or 1."""
    rank: int | None = None
    in_graph: bool | None = None
    hops: int | None = None


def place_gold(
    explainer: Explainer, prepared: PreparedQuery, item: Item, proved_by: Sequence[Fact]
) -> GoldPlace:
    """`proved_by` holds the facts that state the answer, if it is a correct one."""
    in_prompt, found = (
        (1.0, proved_by)
        if proved_by and not item.gold_facts
        else gold.recall(item, prepared.reader)
    )
    retrieved = in_prompt
    if prepared.left_out and in_prompt != 1:
        every = (*prepared.facts, *prepared.left_out)
        retrieved, found = gold.recall(item, prepared.reader.with_facts(every))
    if retrieved == 1:
        rank = max(prepared.ranks.get(fact.id, 0) for fact in found) or None
        return GoldPlace(retrieved, in_prompt, rank, in_graph=True)
    if retrieved is None or explainer.store is None:
        return GoldPlace(retrieved, in_prompt)
    topic = prepared.topic
    if not prepared.retrieved_here:
        topic = [entity.id for entity in named_entities(explainer.store, prepared.question)]
    return GoldPlace(retrieved, in_prompt, None, *gold.in_graph(explainer.store, item, topic))


def is_right_without_evidence(run: AnalysedRun, item: Item) -> bool:
    """Whether the model gives a gold answer from a prompt with no facts. Takes at most one call."""
    if run.settings.depth == "read" or not run.prepared.facts:
        return False
    with suppress(BudgetExhaustedError):
        reader, answer = run.prepared.reader, run.game.answers([()])[0]
        return reader.is_correct(answer, item.answers) and not reader.refuses(answer)
    return False


def loss_in_graph(store: Store | None, item: Item, reader: Reader, place: GoldPlace) -> Loss | None:
    """Where a right answer was lost, if that was before retrieval."""
    if store is None or place.retrieved == 1:
        return None
    split = split_entity(store, item, reader)
    return split or (loss_before_graph(store, item, reader) if place.in_graph is False else None)


def stage_of(
    item: Item, reader: Reader, e: Explanation, place: GoldPlace, rests_on: Sequence[Fact]
) -> Stage:
    """The earliest stage, from retrieval on, at which the right answer was lost."""
    if place.retrieved is not None and place.retrieved < 1:
        return "not_retrieved"
    if place.in_prompt is not None and place.in_prompt < 1:
        return "cut_from_prompt"
    if e.verdict == "memory" or any(c.main and c.verdict == "memory" for c in e.claims):
        return "answered_from_memory"
    others = [f for f in rests_on if not any(gold.states(f, triple) for triple in item.gold_facts)]
    main = next((claim.statement for claim in e.claims if claim.main), "")
    given = [e.answer, *values_in(reader, main)]
    if any(gold.holds_answer(fact, given) for fact in others):
        return "followed_wrong_fact"
    return "retrieved_but_ignored" if place.in_prompt == 1 else "unclear"
