"""The built-in retriever: link the question's names, walk from them, and rank the paths."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.names import fold
from graph_store.phrasing import plain_words
from graph_store.store import Store
from kg_explain.document.scores import Attribution
from kg_explain.generators.locate import has_own_text
from kg_explain.retrieval.attribution import attribute_terms
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.guessing import link_question
from kg_explain.retrieval.linking import Certainty, Mention
from kg_explain.retrieval.result import Retrieval, ScoredPath, Term
from kg_explain.retrieval.scoring import RelationScorer
from kg_explain.retrieval.selection import Candidate, select
from kg_explain.retrieval.walk import Route, walk
from kg_explain.retrieval.words import Token, tokenize

_LONGEST_QUESTION = 200
_MOST_NAMES = 6
_MOST_NAMESAKES = 5
_NAMESAKE_COST = 0.05
_TEXT_WEIGHT = 0.4
"""The weight of the mean cosine between the question and the text of a path's facts."""
_SHORTLIST = 1.5
"""How many facts are embedded for each place."""
_ASKS_FOR_OTHERS = {"also", "else", "other", "same", "share", "shares", "similar"}
_LOOSE_FIT, _CLOSE_FIT = 0.3, 0.45


class GraphRetriever:
    """Finds the `top_k` facts for a question. It keeps nothing between questions."""

    def __init__(self, store: Store, encoder: Encoder, top_k: int = 20) -> None:
        if top_k < 1:
            raise InputError(f"Cannot retrieve {top_k} facts. Ask for at least 1.")
        self.store = store
        self.encoder = encoder
        self.top_k = top_k

    def retrieve(self, question: str) -> Retrieval:
        """The facts of the best paths from the question's entities, path by path, best first."""
        tokens = tokenize(question)
        if len(tokens) > _LONGEST_QUESTION:
            raise InputError(
                f"The question has {len(tokens)} words. Shorten it to {_LONGEST_QUESTION}."
            )
        linked = link_question(self.store, self.encoder, question, tokens)
        if not linked:
            raise self._no_match()
        mentions = linked[:_MOST_NAMES]
        scorer = RelationScorer(self.encoder, tokens, {at for m in mentions for at in m.words})
        routes = walk(self.store, scorer, _starts(mentions), question, self.top_k)
        chosen = self._ranked(question, routes)
        fit = self._fit(question, scorer, chosen)
        if all(fit < _fit_needed(mention) for mention in mentions):
            raise self._no_match()
        notes = _notes(question, tokens, linked, chosen)
        if fit < _LOOSE_FIT:
            notes += ("No relation near the question's entities resembles what it asks for.",)
        return _assemble(chosen, scorer, mentions, notes, self.top_k)

    def attribute(self, question: str, retrieval: Retrieval) -> Attribution:
        """Integrated Gradients on the scores that `retrieve` gave the facts' best paths.

        A fact that was added afterwards, such as the passage behind another, had no part in them.
        """
        scored = [retrieval.terms.get(fact.id, ()) for fact in retrieval.facts]
        return attribute_terms(self.encoder, question, retrieval.facts, scored)

    def _ranked(self, question: str, routes: Sequence[Route]) -> list[Candidate]:
        """Shortlist by relations alone, then read the shortlist's text and choose again."""
        rough = [[Candidate(r.score + t.bonus, t.facts, r) for t in r.trails] for r in routes]
        if _ASKS_FOR_OTHERS.isdisjoint(fold(question).split()):
            # Other films of the same year would only pad the prompt.
            for rank, route in enumerate(routes):
                if route.through_hub and (rank or route.turns_back):
                    del rough[rank][1:]
        shortlist = select(rough, int(_SHORTLIST * self.top_k) + 3)
        texts = sorted({fact.text for candidate in shortlist for fact in candidate.facts})
        cosines = self.encoder.embed_passages(texts) @ self.encoder.embed_queries([question])[0]
        cosine = dict(zip(texts, cosines.tolist(), strict=True))
        groups: dict[int, list[Candidate]] = {id(route): [] for route in routes}
        for rough_score, facts, route in shortlist:
            fit = sum(cosine[fact.text] for fact in facts) / len(facts)
            score = round(rough_score + _TEXT_WEIGHT * fit, 4)
            groups[id(route)].append(Candidate(score, facts, route))
        chosen = select([_best_first(group) for group in groups.values()], self.top_k)
        # Where no path fits whole, the start of the best one is still better than nothing.
        return _best_first(chosen) or _best_first(c for g in groups.values() for c in g)[:1]

    def _fit(self, question: str, scorer: RelationScorer, chosen: Sequence[Candidate]) -> float:
        """How far the facts bear on the words around the names: the best cosine between them."""
        facts = [fact for candidate in chosen for fact in candidate.facts]
        cues = [cue.text for cue in scorer.cues]
        if not cues or not facts:
            return 1.0
        labels = sorted({plain_words(fact.predicate) for fact in facts})
        fit = (self.encoder.embed_queries(cues) @ self.encoder.embed_passages(labels).T).max()
        if prose := sorted({fact.text for fact in facts if has_own_text(fact)}):
            asked = self.encoder.embed_queries([question])[0]
            fit = max(fit, (self.encoder.embed_passages(prose) @ asked).max())
        return float(fit)

    def _no_match(self) -> InputError:
        return InputError(
            f"The question names nothing in {self.store.name}. "
            "Name one of its entities, spelled as the graph spells it."
        )


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.order)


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
        for entity in mention.entities[:_MOST_NAMESAKES]:
            # People drop capitals as they type, so a match in lower case proves nothing.
            closest = mention.entities[0].label
            cost = 0 if entity.label == closest or closest.islower() else _NAMESAKE_COST
            starts.setdefault(entity.id, Route(entity, share, cost))
    return list(starts.values())


def _notes(
    question: str, tokens: Sequence[Token], linked: Sequence[Mention], chosen: Sequence[Candidate]
) -> tuple[str, ...]:
    notes = []
    seeds = {candidate.route.seed.id for candidate in chosen}
    for mention in linked[:_MOST_NAMES]:
        labels = " or ".join(f'"{e.label}"' for e in mention.entities if e.id in seeds)
        if labels and not mention.exact:
            written = question[tokens[mention.first].start : tokens[mention.last].end]
            notes.append(f'No entity is named "{written}", so it was taken to mean {labels}.')
    if len(linked) > _MOST_NAMES:
        notes.append(f"Only the first {_MOST_NAMES} of {len(linked)} names were followed.")
    return tuple(notes)


def _assemble(
    chosen: Sequence[Candidate],
    scorer: RelationScorer,
    mentions: Sequence[Mention],
    notes: tuple[str, ...],
    room: int,
) -> Retrieval:
    places: dict[str, int] = {}
    facts: list[Fact] = []
    paths: list[ScoredPath] = []
    terms: dict[str, tuple[Term, ...]] = {}
    for candidate in chosen:
        kept = candidate.facts[:room]
        new = [fact for fact in kept if fact.id not in places]
        for fact in new:
            places[fact.id] = len(facts)
            facts.append(replace(fact, relevance=candidate.score))
            terms[fact.id] = _terms(candidate, scorer)
        paths.append(ScoredPath(tuple(places[f.id] for f in kept), candidate.score))
    seeds = {candidate.route.seed.id for candidate in chosen}
    named = [entity for mention in mentions for entity in mention.entities]
    entities = {entity.id: entity for entity in named if entity.id in seeds or not seeds}
    return Retrieval(tuple(facts), tuple(entities.values()), tuple(paths), notes=notes, terms=terms)


def _terms(candidate: Candidate, scorer: RelationScorer) -> tuple[Term, ...]:
    weight = _TEXT_WEIGHT / len(candidate.facts)
    texts = [Term(weight, None, fact.id, fact.text) for fact in candidate.facts]
    return (*texts, *scorer.terms(candidate.route.hops, candidate.facts))
