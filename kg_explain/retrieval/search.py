"""Where names are not enough: search the text of the facts, and walk on from the best."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from graph_store.facts import Entity, Fact, has_own_text
from graph_store.overlay import Overlay
from graph_store.store import Indexable, SelfIndexed, Store, facts_around
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.guessing import name_runs
from kg_explain.retrieval.linking import Mention
from kg_explain.retrieval.notes import Note, on_hops, unknown_names
from kg_explain.retrieval.pool import Pool, best_first
from kg_explain.retrieval.ranking import Path, ranked
from kg_explain.retrieval.scoring import RelationScorer
from kg_explain.retrieval.text_index import MOST_EMBEDDED, Place, Progress, TextIndex, text_index
from kg_explain.retrieval.walk import Route, walk
from kg_explain.retrieval.words import Token, folded_name, search_word, tokenize

_HITS = 40
_ENTITIES, _FACTS_PER_STEP = 12, 50
_WIDEST_STEP = 5000
_WALKED_FROM, _NAMES_IN_TEXT = 2, 12
_SEED_COST = 0.1
_WALK_SHARE = 0.25
"""The share of the places that is kept for each walk, whose later hops may resemble nothing."""
_CLOSE_COSINE, _FAINT_COSINE = 0.35, 0.17


class Search:
    """One question's search. `notes` fills as it goes."""

    def __init__(
        self,
        store: Store,
        encoder: Encoder,
        question: str,
        tokens: Sequence[Token],
        linked: Sequence[Mention],
        top_k: int,
    ) -> None:
        self._store, self._encoder, self._top_k = store, encoder, top_k
        self._question, self._tokens, self._linked = question, tokens, linked
        self._spelt = [search_word(question, token) for token in tokens]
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
            if found and not self.why_weak():
                return
        progress("Searching the graph's text")
        revision = base.revision() if isinstance(base, Indexable) else None
        if revision is None:
            self._add_around(self._store.search(" ".join(pool.words), _ENTITIES))
            text = (
                f"{base.name} is too large or remote to read in full, so only its own indexes and "
                "names were searched."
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

    def why_weak(self) -> str | None:
        """Why the facts found may not answer the question, if there is a reason."""
        if name := self._unknown_name():
            return f'No fact was found that mentions "{name}"'
        if not self._is_close():
            return "No fact was found that resembles the question"
        if not self._bears_on_the_rest():
            return "No fact about the question's entities resembles what it asks for"
        return None

    def paths(self, walked: Sequence[Sequence[Fact]], hops: int) -> list[Path]:
        """The best facts, with the best of the paths `walked` from names and of those beyond."""
        hits = self._pool.best()
        if not walked and self._unknown_name():
            # Prose may say the name in other words. Bare triples would be about someone else.
            if not (self._is_close() and has_own_text(hits[0].facts[0])):
                return []
        elif not walked and not self._is_close():
            return self._overview()
        onward = list(self._longer_paths(hits, hops - 1)) if hops > 1 else []
        self._pool.add(chain.from_iterable(onward))
        share = int(_WALK_SHARE * self._top_k)
        kept = [_filled(paths, max([share, *map(len, paths[:1])])) for paths in (walked, onward)]
        singles = [hit.facts for hit in hits]
        chosen = _filled([*singles[:1], *chain(*kept), *singles], self._top_k)
        return best_first(map(self._pool.path, chosen))

    def _unknown_name(self) -> str | None:
        texts = [fact.text for fact in self._pool.facts.values()]
        return next(unknown_names(self._question, self._tokens, self._linked, texts), None)

    def _is_close(self) -> bool:
        return max(self._pool.cosines.values(), default=0) >= _CLOSE_COSINE

    def _bears_on_the_rest(self) -> bool:
        """A name alone brings any fact about its entity close, whatever is asked of it."""
        named = {self._spelt[at] for mention in self._linked for at in mention.words}
        rest = [word for word in self._pool.words if word not in named]
        if not named or not rest or any(held - named for held in self._pool.held.values()):
            return True
        texts = [hit.facts[0].text for hit in self._pool.best()[: _HITS // 2]]
        asked = self._encoder.embed_queries([" ".join(rest)])[0]
        return bool((self._encoder.embed_passages(texts) @ asked).max() >= _FAINT_COSINE)

    def _overview(self) -> list[Path]:
        """For a question about the whole: the main entities described, then the closest facts."""
        places = self._index.central(self._pool.vector, self._top_k // 2) if self._index else []
        central = [(fact,) for fact in self._fetch(places)]
        close = [
            hit.facts for hit in self._pool.best() if central or self._pool.held[hit.facts[0].id]
        ]
        return best_first(map(self._pool.path, _filled([*central, *close], self._top_k)))

    def _longer_paths(self, hits: Sequence[Path], hops: int) -> Iterator[tuple[Fact, ...]]:
        """Paths that start with one of the best facts, and seek the words that it lacks."""
        firsts = [hit.facts[0] for hit in hits[:_WALKED_FROM]]
        held = self._pool.held[firsts[0].id] if firsts else set(self._pool.words)
        if held.issuperset(self._pool.words):
            return
        origins: dict[str, Fact] = {}
        starts = []
        for rank, fact in enumerate(firsts):
            for entity in self._named_in(fact):
                if entity.id not in origins:
                    origins[entity.id] = fact
                    starts.append(Route(entity, 0, _SEED_COST * rank))
        spent = {at for at, word in enumerate(self._spelt) if word in held}
        scorer = RelationScorer(self._encoder, self._tokens, spent)
        walked = walk(self._store, scorer, starts, scorer.masked_question.text, self._top_k, hops)
        for candidate in ranked(
            self._encoder, scorer.masked_question.text, walked.routes, self._top_k
        ):
            origin = origins[candidate.route.seed.id]
            if origin not in candidate.facts:
                yield (origin, *candidate.facts)
        self.notes += on_hops(walked, hops + 1)

    def _named_in(self, fact: Fact) -> list[Entity]:
        """The fact's own entities, and those that a description names without any edge to them."""
        if fact.kind == "literal":
            return [Entity(fact.subject_id, fact.subject)]
        own = [Entity(node, label) for node, label in fact.nodes.items()]
        if fact.kind == "relation":
            return own
        tokens = tokenize(fact.text)
        runs = name_runs(fact.text, tokens)[:_NAMES_IN_TEXT]
        named = self._store.find([folded_name(tokens[run.start : run.stop]) for run in runs])
        return own + [entities[0] for entities in named.values()]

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
