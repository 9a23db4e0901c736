"""Where names are not enough: search the text of the facts, and walk on from the best."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from graph_store.facts import Entity, Fact
from graph_store.overlay import Overlay
from graph_store.store import Indexable, SelfIndexed, Store, facts_around
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.guessing import name_runs
from kg_explain.retrieval.notes import Note, on_walk
from kg_explain.retrieval.pool import Pool, best_first
from kg_explain.retrieval.ranking import Path, ranked
from kg_explain.retrieval.scoring import RelationScorer
from kg_explain.retrieval.text_index import MOST_EMBEDDED, Place, Progress, TextIndex, text_index
from kg_explain.retrieval.walk import Route, walk
from kg_explain.retrieval.words import Token, written

_HITS = 40
_ENTITIES, _FACTS_PER_STEP = 12, 50
_WIDEST_STEP = 5000
_WALKED_FROM = 2
_SEED_COST = 0.1
_WALK_SHARE = 0.25
"""The share of the places that is kept for each walk, whose later hops may resemble nothing."""
_CLOSE_COSINE = 0.35


class Search:
    """One question's search. `notes` fills as it goes."""

    def __init__(
        self, store: Store, encoder: Encoder, question: str, tokens: Sequence[Token], top_k: int
    ) -> None:
        self._store, self._encoder, self._top_k = store, encoder, top_k
        self._question, self._tokens = question, tokens
        self._pool = Pool(encoder, question, tokens)
        self._index: TextIndex | None = None
        self.notes: list[Note] = []

    def gather(self, known: Iterable[Fact], progress: Progress) -> None:
        """Add to the `known` facts what the store's own indexes find, or else what ours does."""
        pool, base = self._pool, self._store
        pool.add(known)
        # An edit changes a few facts, so the index of the unedited graph serves for it.
        while isinstance(base, Overlay):
            pool.add_likeliest(base.added)
            base = base.base
        if isinstance(base, SelfIndexed):
            found = base.search_text(" ".join(pool.words), pool.vector.tolist(), _ENTITIES)
            self._add_around(found)
            if found and not self.doubt():
                return
        revision = base.revision() if isinstance(base, Indexable) else None
        if revision is None:
            self._add_around(self._store.search(" ".join(pool.words), _ENTITIES))
            text = (
                f"{base.name} is not read whole, so only its own indexes and names were searched."
            )
            self.notes.append(Note(text, "search"))
            return
        self._index = index = text_index(base, revision, self._encoder, progress)
        self._fetch(index.nearest(pool.words, pool.vector, max(_HITS, self._top_k)))
        if index.by_words_alone:
            text = f"A graph of over {MOST_EMBEDDED:,} facts is searched by words, not by meaning."
            self.notes.append(Note(text, "search"))
        if index.fault:
            self.notes.append(Note(f"{index.fault} Set KG_EXPLAIN_CACHE to another folder."))

    def unknown_names(self) -> list[str]:
        """The question's capitalised names that end in a word which no fact found has."""
        held = set().union(*self._pool.held.values())
        return [
            written(self._question, self._tokens[run.start : run.stop])
            for run in name_runs(self._question, self._tokens)
            if run != range(1) and self._tokens[run[-1]].folded in set(self._pool.words) - held
        ]

    def doubt(self) -> str | None:
        """Why the facts found may not answer the question, if there is a reason."""
        if names := self.unknown_names():
            return f'No fact was found that mentions "{names[0]}"'
        if max(self._pool.cosines.values(), default=0) < _CLOSE_COSINE:
            return "No fact was found that resembles the question"
        return None

    def paths(self, walked: Sequence[Sequence[Fact]], hops: int) -> list[Path]:
        """The best facts, with the best of the paths `walked` from names and of those beyond."""
        hits = self._pool.best()
        share = max(int(_WALK_SHARE * self._top_k), 1)
        onward = list(self._onward(hits, hops - 1)) if hops > 1 else []
        self._pool.add(chain.from_iterable(onward))
        kept = [_filled(paths, max([share, *map(len, paths[:1])])) for paths in (walked, onward)]
        singles = [hit.facts for hit in self._pool.best() if hit.facts[0] in _firsts(hits)]
        chosen = _filled([*singles[:1], *chain(*kept), *singles], self._top_k)
        return best_first(map(self._pool.path, chosen))

    def overview(self) -> list[Path]:
        """For a question about the whole: the main entities described, then the closest facts."""
        places = self._index.central(self._pool.vector, self._top_k // 2) if self._index else []
        central = [(fact,) for fact in self._fetch(places)]
        close = [
            hit.facts for hit in self._pool.best() if central or self._pool.held[hit.facts[0].id]
        ]
        return best_first(map(self._pool.path, _filled([*central, *close], self._top_k)))

    def _onward(self, hits: Sequence[Path], hops: int) -> Iterator[tuple[Fact, ...]]:
        """Paths that start with one of the best facts, and seek the words that it lacks."""
        firsts = [hit.facts[0] for hit in hits[:_WALKED_FROM]]
        held = self._pool.held[firsts[0].id] if firsts else set(self._pool.words)
        if held.issuperset(self._pool.words):
            return
        origins: dict[str, Fact] = {}
        starts = []
        for rank, fact in enumerate(firsts):
            for node, label in fact.nodes.items():
                if node not in origins and (fact.kind != "literal" or node == fact.subject_id):
                    origins[node] = fact
                    starts.append(Route(Entity(node, label), 0, _SEED_COST * rank))
        spent = {at for at, token in enumerate(self._tokens) if token.folded in held}
        scorer = RelationScorer(self._encoder, self._tokens, spent)
        walked = walk(self._store, scorer, starts, scorer.gist.text, self._top_k, hops)
        routes = [r for r in walked.routes if r.trails]
        for candidate in ranked(self._encoder, scorer.gist.text, routes, self._top_k // 2 + 1):
            origin = origins[candidate.route.seed.id]
            if origin not in candidate.facts:
                yield (origin, *candidate.facts)
        self.notes += [n for n in on_walk(walked, (), (), hops + 1) if n.cut == "hops"]

    def _add_around(self, entities: Sequence[Entity]) -> None:
        ids = [entity.id for entity in entities]
        self._pool.add_likeliest(facts_around(self._store, ids, _FACTS_PER_STEP))

    def _fetch(self, places: Sequence[Place]) -> list[Fact]:
        """Read the facts from the store, which leaves out any that an overlay hides."""
        if not places:
            return []
        limit = min(max(place.size for place in places), _WIDEST_STEP)
        behind = self._store.follow(sorted({place.step for place in places}), limit + _HITS)
        by_id = {fact.id: fact for facts in behind.values() for fact in facts}
        facts = [by_id[place.fact_id] for place in places if place.fact_id in by_id]
        self._pool.add(facts, {p.fact_id: p.cosine for p in places if p.cosine is not None})
        return facts


def _firsts(paths: Sequence[Path]) -> list[Fact]:
    return [path.facts[0] for path in paths]


def _filled(paths: Iterable[Sequence[Fact]], room: int) -> list[Sequence[Fact]]:
    """Whole paths, in order, that each add a fact and together hold at most `room`."""
    held: set[str] = set()
    chosen = []
    for path in paths:
        new = {fact.id for fact in path} - held
        if new and len(held) + len(new) <= room:
            chosen.append(path)
            held |= new
    return chosen
