"""An index of a graph's facts by their words (SQLite's FTS5) and their embeddings.

It holds only where each fact stands, so whatever is retrieved is read from the graph itself.
"""

import hashlib
import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graph_store.errors import KGExplainError
from graph_store.facts import Fact
from graph_store.files import open_whole
from graph_store.store import Step, Store
from kg_explain.generators.cache import cache_path
from kg_explain.retrieval.encoder import Encoder, Vectors
from kg_explain.retrieval.words import search_words

Progress = Callable[[str], None]

VERSION = 1
MOST_EMBEDDED = 20_000
"""A larger graph would take a processor too long, and is indexed by its words alone."""
_BATCH = 256
_KEPT_OPEN = 4
_CENTRAL = 50
_WORDS = """
CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize="porter ascii tokenchars '+#-'")
"""
_TABLES = f"""
{_WORDS};
CREATE TABLE places (fact, step, size);
CREATE TABLE about (revision, central, vectors);
"""
_BY_WORDS = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?"
_open: dict[tuple[Path, str], "TextIndex"] = {}
_opening = threading.Lock()


class Place(NamedTuple):
    """A fact's id, a step that leads to it, the size of that step, and its cosine if known."""

    fact_id: str
    step: Step
    size: int
    cosine: float | None


class TextIndex:
    """Held in memory while in use. `fault` says why it could not be saved, if so."""

    def __init__(self, database: sqlite3.Connection, fault: str | None = None) -> None:
        self._database = database
        self._lock = threading.Lock()
        self.fault = fault
        self.revision, central, vectors = database.execute("SELECT * FROM about").fetchone()
        self._central: list[int] = json.loads(central)
        self._vectors = np.frombuffer(vectors, dtype=np.float32)
        (self._size,) = database.execute("SELECT count(*) FROM places").fetchone()

    @property
    def by_words_alone(self) -> bool:
        """Whether the graph was too large to embed."""
        return self._size > 0 and not self._vectors.size

    def nearest(self, words: Sequence[str], vector: Vectors, limit: int) -> list[Place]:
        """The first `limit` facts by BM25, and as many by cosine."""
        query = " OR ".join(map(_quoted, words))
        with self._lock:
            rows = self._database.execute(_BY_WORDS, (query, limit)).fetchall() if words else []
        closest = np.argsort(-self._cosines(vector), kind="stable")[:limit].tolist()
        return self._places([*(row for (row,) in rows), *closest], vector)

    def central(self, vector: Vectors, limit: int) -> list[Place]:
        """A description of each of the entities that have most facts."""
        return self._places(self._central[:limit], vector)

    def _cosines(self, vector: Vectors) -> Vectors:
        return self._vectors.reshape(-1, len(vector)) @ vector

    def _places(self, rows: Iterable[int], vector: Vectors) -> list[Place]:
        cosines, places = self._cosines(vector), []
        with self._lock:
            for row in dict.fromkeys(rows):
                query = "SELECT * FROM places WHERE rowid = ?"
                fact_id, step, size = self._database.execute(query, (row,)).fetchone()
                cosine = float(cosines[row]) if cosines.size else None
                places.append(Place(fact_id, Step(*json.loads(step)), size, cosine))
        return places


def index_folder() -> Path:
    """Where indexes are kept: beside the cache of calls."""
    return cache_path().with_name("indexes")


def text_index(store: Store, revision: str, encoder: Encoder, progress: Progress) -> TextIndex:
    """The store's index: the one on disk, or a new one if the facts or the model have changed."""
    width = encoder.embed_passages([""]).shape[1]
    key = json.dumps([VERSION, store.name, encoder.name, encoder.passage_prefix, width])
    revision = f"{revision} {encoder.revision}"
    path = index_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.index"
    with _opening:
        if (path, revision) not in _open:
            index = _read(path, revision) or _saved(
                _build(store, revision, encoder, progress), path
            )
            _open[path, revision] = index
            if len(_open) > _KEPT_OPEN:
                del _open[next(iter(_open))]
        return _open[path, revision]


def holders(texts: Sequence[str], words: Iterable[str]) -> dict[str, set[int]]:
    """For each word, the positions of the texts that have it, whatever its ending.

    >>> holders(["C# is designed.", "Designing C"], ["design", "c", "c#"])
    {'design': {0, 1}, 'c': {1}, 'c#': {0}}
    """
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(_WORDS)
        _add_words(database, texts)
        return {
            word: {row for (row,) in database.execute(_BY_WORDS, (_quoted(word), len(texts)))}
            for word in words
        }


def _read(path: Path, revision: str) -> TextIndex | None:
    """None if the file is missing, damaged or out of date."""
    with suppress(OSError):
        saved = path.read_bytes()
        content, digest = saved[:-32], saved[-32:]
        if hashlib.sha256(content).digest() == digest:
            database = sqlite3.connect(":memory:", check_same_thread=False)
            database.deserialize(content)
            index = TextIndex(database)
            return index if index.revision == revision else None
    return None


def _saved(database: sqlite3.Connection, path: Path) -> TextIndex:
    content = database.serialize()
    try:
        # The index holds the graph's words, so it is as private as the cache of calls.
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_whole(path) as stream:
            stream.write(content)
            stream.write(hashlib.sha256(content).digest())
    except (OSError, KGExplainError):
        return TextIndex(database, f"The text index could not be saved in {path.parent}.")
    return TextIndex(database)


def _build(store: Store, revision: str, encoder: Encoder, progress: Progress) -> sqlite3.Connection:
    progress("Indexing the graph's words")
    # In order of text, so that ties fall alike in every kind of store.
    facts = sorted((f.text, f.id, _steps_to(f), f.kind == "description") for f in store.facts())
    texts = [text for text, *_ in facts]
    sizes = Counter(step for _, _, steps, _ in facts for step in steps)
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.executescript(_TABLES)
    _add_words(database, texts)
    narrowest = ((fact_id, min(steps, key=sizes.__getitem__)) for _, fact_id, steps, _ in facts)
    database.executemany(
        "INSERT INTO places (rowid, fact, step, size) VALUES (?, ?, ?, ?)",
        ((row, i, json.dumps(step), sizes[step]) for row, (i, step) in enumerate(narrowest)),
    )
    described = [(row, steps[0].entity_id) for row, (*_, steps, about) in enumerate(facts) if about]
    vectors = []
    for start in range(0, len(texts) if len(texts) <= MOST_EMBEDDED else 0, _BATCH):
        progress(f"Embedding the graph's facts ({start:,} of {len(texts):,})")
        vectors.append(encoder.embed_passages(texts[start : start + _BATCH], store=False).tobytes())
    about = (revision, json.dumps(_central(described, sizes)), b"".join(vectors))
    database.execute("INSERT INTO about VALUES (?, ?, ?)", about)
    database.commit()
    return database


def _central(described: Sequence[tuple[int, str]], sizes: Counter[Step]) -> list[int]:
    degrees: Counter[str] = Counter()
    for step, size in sizes.items():
        degrees[step.entity_id] += size
    firsts = {entity_id: row for row, entity_id in reversed(described)}
    return [firsts[i] for i in sorted(firsts, key=lambda i: (-degrees[i], firsts[i]))[:_CENTRAL]]


def _steps_to(fact: Fact) -> tuple[Step, ...]:
    if fact.kind == "passage":
        return tuple(Step(i, fact.predicate_id, True) for i in fact.nodes or [fact.subject_id])
    forward = Step(fact.subject_id, fact.predicate_id, True)
    backward = Step(fact.object_id, fact.predicate_id, False)
    return (forward, backward) if fact.kind == "relation" else (forward,)


def _add_words(database: sqlite3.Connection, texts: Sequence[str]) -> None:
    spaced = (" ".join(search_words(text)) for text in texts)
    database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(spaced))


def _quoted(word: str) -> str:
    return f'"{word}"'  # A spelt word holds no quotation mark.
