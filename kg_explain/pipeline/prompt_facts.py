"""Which retrieved facts are in the prompt, in which order and in which words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact, has_own_text, make_passage
from kg_explain.generators.messages import Messages
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.retrieval.result import Retrieval
from kg_explain.traces.locate import locate
from kg_explain.traces.logged_prompt import LoggedPrompt, Place


def ranks_of(retrieval: Retrieval) -> dict[str, int]:
    """Each fact's rank, from 1. Equal scores keep the retriever's order."""
    facts = list(retrieval.facts)
    if retrieval.order == "score":
        facts.sort(key=lambda fact: -(fact.relevance or 0))
    return {} if retrieval.order == "none" else {f.id: n for n, f in enumerate(facts, 1)}


def with_only_facts(retrieval: Retrieval, kept: Sequence[int]) -> Retrieval:
    """The retrieval with only these facts, in this order, and the paths that are still whole."""
    position = {old: new for new, old in enumerate(kept)}
    paths = [
        replace(path, facts=tuple(position[i] for i in path.facts))
        for path in retrieval.paths
        if position.keys() >= set(path.facts)
    ]
    return replace(retrieval, facts=tuple(retrieval.facts[i] for i in kept), paths=tuple(paths))


def facts_that_fit(
    facts: Sequence[Fact], ranks: Mapping[str, int], oracle: GeneratorOracle
) -> list[int]:
    """The facts that fit the generator's window, taken by rank and left in their order."""
    if oracle.fits(facts):
        return list(range(len(facts)))
    kept: list[int] = []
    for index in sorted(range(len(facts)), key=lambda i: ranks.get(facts[i].id, i)):
        trial = sorted([*kept, index])
        if oracle.fits([facts[i] for i in trial]):
            kept = trial
    if not kept:
        raise InputError(
            "The question and even one fact are too long for this model's window. "
            "Shorten them, or choose a model with a larger window with --model."
        )
    return kept


def in_messages(
    retrieval: Retrieval,
    question: str,
    messages: Messages,
    known: Sequence[Sequence[Place]] | None = None,
) -> tuple[Retrieval, LoggedPrompt]:
    """The facts that the messages hold, in the messages' order and words.

    `known` are their places, where the facts were themselves taken from the messages.
    """
    places = locate(messages, question, retrieval.facts) if known is None else known
    found = sorted((i for i, where in enumerate(places) if where), key=lambda i: places[i][0])
    if retrieval.facts and not found:
        raise InputError(
            "None of the evidence appears in the messages. "
            'Give each item a "text" that is exactly what the prompt holds for it.'
        )
    facts = []
    for index in found:
        fact, (message, start, end) = retrieval.facts[index], places[index][0]
        seen = messages[message].content[start:end]
        is_worded = known is not None or has_own_text(fact) or fact.text in seen
        facts.append(fact if is_worded else replace(fact, text=seen))
    prompt = LoggedPrompt(messages, facts, [places[index] for index in found])
    return replace(with_only_facts(retrieval, found), facts=tuple(facts)), prompt


def with_passages(retrieval: Retrieval) -> Retrieval:
    """The retrieval, followed by each passage behind its facts, scored as its best fact."""
    passages: dict[str, Fact] = {}
    for fact in retrieval.facts:
        for source in fact.sources:
            if source.passage and source.passage != fact.text:
                passage = make_passage(source.passage, sources=[source], relevance=fact.relevance)
                passages.setdefault(source.passage, passage)
    return replace(retrieval, facts=(*retrieval.facts, *passages.values()))


def with_mentions(retrieval: Retrieval, named: Callable[[str], Sequence[Entity]]) -> Retrieval:
    """The retrieval, with each passage linked to the entities that it names."""
    facts = [
        replace(fact, mentions=tuple(named(fact.text))) if fact.kind == "passage" else fact
        for fact in retrieval.facts
    ]
    return replace(retrieval, facts=tuple(facts))
