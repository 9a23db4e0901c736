"""The built-in retriever: walk from the question's names, and search where they are not enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact, has_own_text
from graph_store.phrasing import plain_words
from graph_store.store import Store
from kg_explain.document.scores import Attribution
from kg_explain.retrieval.attribution import attribute_terms
from kg_explain.retrieval.context import MOST_NAMESAKES
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.guessing import link_question
from kg_explain.retrieval.linking import Certainty, Mention
from kg_explain.retrieval.notes import (
    MOST_NAMES,
    Note,
    on_hops,
    on_hubs,
    on_names,
    on_relations,
    unknown_names,
)
from kg_explain.retrieval.ranking import Path, path_of, ranked
from kg_explain.retrieval.result import Retrieval, ScoredPath, Term
from kg_explain.retrieval.scoring import RelationScorer
from kg_explain.retrieval.search import Search
from kg_explain.retrieval.selection import Candidate
from kg_explain.retrieval.text_index import Progress
from kg_explain.retrieval.walk import Route, Walk, walk
from kg_explain.retrieval.words import Token, content_stems, tokenize

_MOST_WORDS, _MOST_CHARACTERS = 200, 20_000
_NAMESAKE_COST = 0.05
_LOOSE_FIT, _CLOSE_FIT = 0.3, 0.45
_WELL_FITTING_HOP = 0.3
_MAY_LACK = "so the graph may not hold the answer."


class GraphRetriever:
    """Finds the `top_k` facts for a question, on paths of at most `hops` facts.

    `progress` is told each stage of a text search, whose index is built on first need.
    """

    def __init__(
        self,
        store: Store,
        encoder: Encoder,
        top_k: int = 20,
        *,
        hops: int = 4,
        progress: Progress | None = None,
    ) -> None:
        if top_k < 1:
            raise InputError(f"Cannot retrieve {top_k} facts. Ask for at least 1.")
        if hops < 1:
            raise InputError(f"Cannot follow {hops} hops. Ask for at least 1.")
        self.store = store
        self.encoder = encoder
        self.top_k = top_k
        self.hops = hops
        self._progress = progress or (lambda stage: None)

    def retrieve(self, question: str) -> Retrieval:
        """The facts of the best paths, path by path, best first. There may be none."""
        tokens = _words(question)
        linked = link_question(self.store, self.encoder, question, tokens)
        mentions = linked[:MOST_NAMES]
        if not mentions:
            return self._searched(question, tokens, [], Walk(), [])
        scorer = RelationScorer(self.encoder, tokens, {at for m in mentions for at in m.words})
        walked = walk(self.store, scorer, _starts(mentions), question, self.top_k, self.hops)
        chosen = ranked(self.encoder, question, walked.routes, self.top_k)
        facts = list({fact.id: fact for c in chosen for fact in c.facts}.values())
        fit = self._fit(question, scorer, facts)
        if not chosen or all(fit < _fit_needed(mention) for mention in mentions):
            return self._searched(question, tokens, [], Walk(), [])
        if any(map(has_own_text, facts)) and not _is_complete(scorer, chosen[0]):
            return self._searched(question, tokens, linked, walked, chosen)
        seeds = {candidate.route.seed.id for candidate in chosen}
        unknown = unknown_names(question, tokens, linked, [fact.text for fact in facts])
        notes = [
            *on_names(question, tokens, linked, seeds),
            *(Note(f'No entity is named "{name}".') for name in unknown),
            *on_hops(walked, self.hops),
            *on_hubs(walked, chosen, facts[: self.top_k]),
            *on_relations(walked),
        ]
        if weak := fit < _LOOSE_FIT:
            unlike = "No relation near the question's entities resembles what it asks for"
            notes.append(Note(f"{unlike}, {_MAY_LACK}"))
        paths = [path_of(candidate, scorer) for candidate in chosen]
        return self._assemble(paths, _among(mentions, seeds), notes, weak)

    def attribute(self, question: str, retrieval: Retrieval) -> Attribution:
        """Integrated Gradients on the scores that `retrieve` gave the facts' best paths.

        A fact that was added afterwards, such as the passage behind another, had no part in them.
        """
        scored = [retrieval.terms.get(fact.id, ()) for fact in retrieval.facts]
        return attribute_terms(self.encoder, question, retrieval.facts, scored)

    def _searched(
        self,
        question: str,
        tokens: Sequence[Token],
        linked: Sequence[Mention],
        walked: Walk,
        chosen: Sequence[Candidate],
    ) -> Retrieval:
        """Search the facts' text, keeping the best of what the names led to."""
        search = Search(self.store, self.encoder, question, tokens, linked, self.top_k)
        search.gather((fact for candidate in chosen for fact in candidate.facts), self._progress)
        why_weak = search.why_weak()
        paths = search.paths([candidate.facts for candidate in chosen], self.hops)
        facts = list({fact.id: fact for path in paths for fact in path.facts}.values())
        nodes = {node for fact in facts for node in fact.nodes}
        entities = _among(linked, nodes) or _alluded_to(question, [] if why_weak else paths)
        # The search covers what the walk passed over, except the rest of a list that was asked for.
        asked = [candidate for candidate in chosen if _fits_well(candidate.route)]
        notes = [
            *on_names(question, tokens, linked, nodes),
            *on_hops(walked, self.hops),
            *on_hubs(walked, asked, facts),
            *search.notes,
        ]
        if why_weak:
            notes.append(Note(f"{why_weak}, {_MAY_LACK}"))
        elif not linked:
            notes.append(
                Note(
                    "The names in the question led to no answer, so the text of the facts was "
                    "searched."
                )
            )
        return self._assemble(paths, entities, notes, weak=why_weak is not None)

    def _fit(self, question: str, scorer: RelationScorer, facts: Sequence[Fact]) -> float:
        """How far the facts bear on the words around the names: the best cosine between them."""
        cues = [cue.text for cue in scorer.cues]
        if not cues or not facts:
            return 1.0
        labels = sorted({plain_words(fact.predicate) for fact in facts})
        fit = (self.encoder.embed_queries(cues) @ self.encoder.embed_passages(labels).T).max()
        if prose := sorted({fact.text for fact in facts if has_own_text(fact)}):
            asked = self.encoder.embed_queries([question])[0]
            fit = max(fit, (self.encoder.embed_passages(prose) @ asked).max())
        return float(fit)

    def _assemble(
        self, paths: Sequence[Path], entities: Iterable[Entity], notes: Sequence[Note], weak: bool
    ) -> Retrieval:
        places: dict[str, int] = {}
        facts: list[Fact] = []
        scored: list[ScoredPath] = []
        terms: dict[str, tuple[Term, ...]] = {}
        for path in paths:
            kept = path.facts[: self.top_k]
            for fact in kept:
                if fact.id not in places:
                    places[fact.id] = len(facts)
                    facts.append(replace(fact, relevance=path.score))
                    terms[fact.id] = path.terms
            scored.append(ScoredPath(tuple(places[fact.id] for fact in kept), path.score))
        return Retrieval(
            tuple(facts),
            tuple(entities),
            tuple(scored),
            notes=tuple(dict.fromkeys(note.text for note in notes)),
            terms=terms,
            cuts=frozenset(note.cut for note in notes if note.cut),
            weak=weak,
        )


def _words(question: str) -> list[Token]:
    if len(question) > _MOST_CHARACTERS:
        raise InputError(
            f"The question has {len(question):,} characters. Shorten it to {_MOST_WORDS} words."
        )
    tokens = tokenize(question)
    if len(tokens) > _MOST_WORDS:
        raise InputError(f"The question has {len(tokens)} words. Shorten it to {_MOST_WORDS}.")
    return tokens


def _is_complete(scorer: RelationScorer, best: Candidate) -> bool:
    """Whether the relations of the best path account for all that the question asks."""
    return _fits_well(best.route) and not scorer.leaves_words(best.route.hops)


def _fits_well(route: Route) -> bool:
    """Some word is always nearest to a vague relation such as "related to", which proves little."""
    return route.score >= _WELL_FITTING_HOP * len(route.hops)


def _fit_needed(mention: Mention) -> float:
    """The less the words look like a name, the more the rest of the question must bear it out."""
    if mention.certainty == Certainty.NAME:
        return -1.0
    likely = mention.certainty == Certainty.PLAIN or len(mention.words) > 1
    return _LOOSE_FIT if likely and mention.exact else _CLOSE_FIT


def _starts(mentions: Sequence[Mention]) -> list[Route]:
    starts: dict[str, Route] = {}
    for index, mention in enumerate(mentions):
        # Doubtful names compete for one share of the facts; sure ones get a share each.
        share = index if mention.certainty == Certainty.NAME else 0
        for entity in mention.entities[:MOST_NAMESAKES]:
            # People drop capitals as they type, so a match in lower case proves nothing.
            closest = mention.entities[0].label
            cost = 0 if entity.label == closest or closest.islower() else _NAMESAKE_COST
            starts.setdefault(entity.id, Route(entity, share, cost))
    return list(starts.values())


def _among(mentions: Sequence[Mention], ids: set[str]) -> list[Entity]:
    named = {entity.id: entity for mention in mentions for entity in mention.entities}
    return [entity for entity in named.values() if entity.id in ids]


def _alluded_to(question: str, paths: Sequence[Path]) -> list[Entity]:
    """The best fact's entities that share a word with the question. Others may be its answer."""
    nodes = paths[0].facts[0].nodes if paths else {}
    stems = content_stems(question)
    return [Entity(i, label) for i, label in nodes.items() if stems & content_stems(label)]
