"""Choosing among the entities that some words may mean, by what the rest of the question says.

"Where was Lynch born?" means the Lynch who has a place of birth, and not the film Lynch Mob.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graph_store.names import fold
from graph_store.phrasing import plain_words
from graph_store.store import Branch, Store
from kg_explain.retrieval.cues import cues_of
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.linking import Certainty, Mention
from kg_explain.retrieval.scoring import stem_bonus
from kg_explain.retrieval.walk import likely_labels
from kg_explain.retrieval.words import Token, content_stems, folded_name

MOST_NAMESAKES = 5
_NAME_WEIGHT = 0.4
"""The weight of the cosine between the words and a name that they are only part of."""
_GRADE_WEIGHT = 0.15
_DEGREE_WEIGHT = 0.01
"""Of two that fit alike, the one that the graph knows better is likelier meant."""
_MARGIN = 0.12
"""How far behind the best guess another may be, and still be followed."""


def by_context(
    store: Store, encoder: Encoder, tokens: Sequence[Token], mentions: Sequence[Mention]
) -> list[Mention]:
    """The mentions that the question bears out best, each with its likeliest entities first."""
    ambiguous = [m for m in mentions if _is_ambiguous(m, len(mentions))]
    if not ambiguous:
        return list(mentions)
    branches = store.branches(sorted({entity.id for m in ambiguous for entity in m.entities}))
    settled, best = {}, {}
    for mention in ambiguous:
        scores = _scores(encoder, tokens, mention, branches)
        best[mention] = max(scores)
        ranked = sorted(zip(scores, mention.entities, strict=True), key=lambda pair: -pair[0])
        likely = [e for score, e in ranked if mention.exact or score >= max(scores) - _MARGIN]
        settled[mention] = replace(mention, entities=tuple(likely))
    least = max(best.values()) - _MARGIN
    kept = [m for m in mentions if m.certainty == Certainty.NAME or best[m] >= least]
    return sorted((settled.get(m, m) for m in kept), key=lambda mention: mention.first)


def _is_ambiguous(mention: Mention, mentions: int) -> bool:
    """Whether there is a choice that the walk could not make by itself."""
    if mention.certainty < Certainty.NAME and mentions > 1:
        return True
    return len(mention.entities) > (MOST_NAMESAKES if mention.exact else 1)


def _scores(
    encoder: Encoder,
    tokens: Sequence[Token],
    mention: Mention,
    branches: Mapping[str, Sequence[Branch]],
) -> list[float]:
    own = [branches.get(entity.id, ()) for entity in mention.entities]
    cues = cues_of(tokens, mention.words)
    stems = content_stems(" ".join(cue.text for cue in cues))
    labels = likely_labels(sorted({way.predicate for ways in own for way in ways}), stems)
    cosines = encoder.embed_passages([plain_words(label) for label in labels])
    cosines = cosines @ encoder.embed_queries([cue.text for cue in cues]).T
    fits = {
        label: max(
            (c + stem_bonus(label, cue) for c, cue in zip(row, cues, strict=True)), default=0
        )
        for label, row in zip(labels, cosines.tolist(), strict=True)
    }
    likeness = [1.0] * len(own)
    if not mention.exact:
        words = folded_name(tokens[mention.first : mention.last + 1])
        vectors = encoder.embed_passages([words, *(fold(e.label) for e in mention.entities)])
        likeness = (vectors[1:] @ vectors[0]).tolist()
    return [
        round(
            max((fits.get(way.predicate, 0.0) for way in ways), default=0.0)
            + _NAME_WEIGHT * alike
            + _GRADE_WEIGHT * mention.certainty
            + _DEGREE_WEIGHT * math.log1p(sum(way.size for way in ways)),
            4,
        )
        for ways, alike in zip(own, likeness, strict=True)
    ]
