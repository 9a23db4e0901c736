"""What the user is told of guesses, and of limits that were reached."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph_store.facts import Fact
from graph_store.phrasing import plain_words
from graph_store.store import Step
from kg_explain.retrieval.context import MOST_NAMESAKES
from kg_explain.retrieval.guessing import name_runs
from kg_explain.retrieval.linking import Mention
from kg_explain.retrieval.result import Cut
from kg_explain.retrieval.selection import Candidate
from kg_explain.retrieval.text_index import holders
from kg_explain.retrieval.walk import Walk
from kg_explain.retrieval.words import Token, search_word, text_of_tokens

MOST_NAMES = 6


class Note(NamedTuple):
    """A sentence for the user, and the limit that it tells of, if any."""

    text: str
    cut: Cut | None = None


def on_names(
    question: str, tokens: Sequence[Token], linked: Sequence[Mention], used: set[str]
) -> Iterator[Note]:
    """The guesses that led to facts, and the names and namesakes that were not followed."""
    for mention in linked[:MOST_NAMES]:
        words = text_of_tokens(question, tokens[mention.first : mention.last + 1])
        followed = [entity for entity in mention.entities if entity.id in used]
        labels = " or ".join(dict.fromkeys(f'"{entity.label}"' for entity in followed))
        if labels and not mention.exact:
            yield Note(f'No entity is named "{words}", so it was read as {labels}.')
        if len(mention.entities) > MOST_NAMESAKES:
            called = "are called" if mention.exact else "could be meant by"
            yield Note(
                f'{len(mention.entities):,} entities {called} "{words}", '
                f"and only {MOST_NAMESAKES} of them were followed.",
                "namesakes",
            )
    if len(linked) > MOST_NAMES:
        yield Note(f"Only the first {MOST_NAMES} of {len(linked)} names were followed.", "names")


def unknown_names(
    question: str, tokens: Sequence[Token], linked: Sequence[Mention], texts: Sequence[str]
) -> Iterator[str]:
    """The question's capitalised names whose last word is neither linked nor in any text."""
    known = {at for mention in linked for at in mention.words}
    for run in name_runs(question, tokens):
        # A capital on the first word alone is only grammar.
        if run[-1] and run[-1] not in known:
            last = search_word(question, tokens[run[-1]])
            if not holders(texts, [last])[last]:
                yield text_of_tokens(question, tokens[run.start : run.stop])


def on_hops(walked: Walk, hops: int) -> Iterator[Note]:
    """That the question seems to ask for a longer path, if so."""
    if walked.next_hop:
        yield Note(
            f"Paths were cut at {hops} {'hop' if hops == 1 else 'hops'}, though the question "
            f'seems to ask for another ("{plain_words(walked.next_hop.predicate)}"). Raise --hops.',
            "hops",
        )


def on_hubs(walked: Walk, chosen: Sequence[Candidate], evidence: Sequence[Fact]) -> Iterator[Note]:
    """What was left out on each name's best route. Its other routes are only padding."""
    best = {candidate.route.mention: candidate for candidate in reversed(chosen)}
    for _, candidate in sorted(best.items()):
        if note := _on_hub(walked, candidate, chosen, evidence):
            yield note


def on_relations(walked: Walk) -> Iterator[Note]:
    """That some relation labels were not compared with the question, if so."""
    if walked.unread_relations:
        yield Note(
            "The entities on the way have too many kinds of relation to compare them all, so "
            f"{walked.unread_relations:,} were skipped.",
            "relations",
        )


def _on_hub(
    walked: Walk, best: Candidate, chosen: Sequence[Candidate], evidence: Sequence[Fact]
) -> Note | None:
    """The widest step of the route that has more facts than the evidence holds."""
    cut = []
    for candidate in (c for c in chosen if c.route is best.route):
        for fact, hop in zip(candidate.facts, best.route.hops, strict=True):
            step = _step(fact, hop.outgoing)
            shown = sum(_step(other, hop.outgoing) == step for other in evidence)
            if (size := walked.sizes.get(step, 0)) > shown > 0:
                label = fact.subject if hop.outgoing else fact.object
                cut.append((size, label, plain_words(hop.predicate), shown))
    if not cut:
        return None
    size, label, relation, shown = max(cut)
    return Note(
        f'The evidence holds only {shown} of the {size:,} "{relation}" facts of "{label}", '
        "so a list or count may be incomplete.",
        "hubs",
    )


def _step(fact: Fact, outgoing: bool) -> Step:
    return Step(fact.subject_id if outgoing else fact.object_id, fact.predicate_id, outgoing)
