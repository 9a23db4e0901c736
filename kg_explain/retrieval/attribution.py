"""Why the retriever scored as it did: its scores shared out over words and parts of facts.

A score is a weighted sum of cosines, so each side is attributed with the other held fixed.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from graph_store.facts import Fact
from graph_store.names import fold
from graph_store.phrasing import plain_words
from kg_explain.document.scores import Attribution, FactAttribution, Word
from kg_explain.retrieval.cues import spell
from kg_explain.retrieval.encoder import Encoder, Vectors
from kg_explain.retrieval.gradients import Probe, Shares, has_gradients, integrate
from kg_explain.retrieval.result import Term
from kg_explain.retrieval.words import Token, tokenize

_VERSION = 1
"""Of the method, in the cache's key. Raise it with any change to the values."""
_Words = tuple[int, ...] | None
_UNSCORED = Shares([], gap=0.0, steps=0)
_WRITTEN_WORD = re.compile(r"[^\s_]+")


def attribute_facts(encoder: Encoder, question: str, facts: Sequence[Fact]) -> Attribution:
    """Attribute the cosine of the question with each fact's text."""
    scores = [(Term(1.0, None, fact.id, fact.text),) for fact in facts]
    return attribute_terms(encoder, question, facts, scores)


def attribute_terms(
    encoder: Encoder, question: str, facts: Sequence[Fact], scores: Sequence[Sequence[Term]]
) -> Attribution:
    """Attribute each fact's own terms to its words, and the mean score to the question's."""
    request = [
        ["attribution", _VERSION, encoder.query_prefix, encoder.passage_prefix, question],
        [[f.id, f.kind, f.subject, f.predicate, f.object, f.text] for f in facts],
        [[astuple(term) for term in terms] for terms in scores],
    ]
    return encoder.recall(
        request, Attribution, lambda: _attribute(encoder, question, facts, scores)
    )


def _attribute(
    encoder: Encoder, question: str, facts: Sequence[Fact], scores: Sequence[Sequence[Term]]
) -> Attribution:
    tokens = tokenize(question)
    asked = {term.words: _asked(question, tokens, term.words) for s in scores for term in s}
    queries = dict(zip(asked, encoder.embed_queries(list(asked.values())), strict=True))
    question_probes = [
        Probe(encoder.query_prefix, text, _mean_target(encoder, scores, words))
        for words, text in asked.items()
    ]
    fact_probes = [
        _fact_probes(encoder, queries, [term for term in terms if term.fact_id == fact.id])
        for fact, terms in zip(facts, scores, strict=True)
    ]
    probes = [*question_probes, *(probe for pair in fact_probes for probe in pair)]
    # Facts of one relation often ask the very same of its label.
    distinct = {_key(probe): probe for probe in probes}
    gradients = has_gradients(encoder)
    results = (integrate if gradients else _occlude)(encoder, list(distinct.values()))
    shares = dict(zip(distinct, results, strict=True))

    on_question = [shares[_key(probe)] for probe in question_probes]
    on_facts = [[shares[_key(probe)] for probe in pair] for pair in fact_probes]
    gaps = [abs(sum(part.gap for part in parts)) for parts in (on_question, *on_facts)]
    placed = [
        (_place_in_question(tokens, words, place), value)
        for words, part in zip(asked, on_question, strict=True)
        for place, value in part.values
    ]
    return Attribution(
        method="integrated_gradients" if gradients else "occlusion",
        steps=max((part.steps for part in results), default=None) if gradients else None,
        completeness_error=round(max(gaps), 6) if gradients else None,
        question=_by_word(question, placed),
        facts=[_by_part(fact, *parts) for fact, parts in zip(facts, on_facts, strict=True)],
    )


def _key(probe: Probe) -> tuple[str, str, bytes]:
    return probe.prefix, probe.text, probe.target.tobytes()


def _asked(question: str, tokens: Sequence[Token], words: _Words) -> str:
    return question if words is None else spell(tokens, words)


def _place_in_question(tokens: Sequence[Token], words: _Words, place: int) -> int:
    """Trace a place in the text that `_asked` gave back to the question."""
    for at in words or ():
        if place <= len(tokens[at].text):
            return tokens[at].start
        place -= len(tokens[at].text) + 1
    return place


def _mean_target(encoder: Encoder, scores: Sequence[Sequence[Term]], words: _Words) -> Vectors:
    terms = [term for terms in scores for term in terms if term.words == words]
    scored = sum(map(bool, scores))
    weights = np.array([term.weight / scored for term in terms], dtype=np.float32)
    return weights @ encoder.embed_passages([term.text for term in terms])


def _fact_probes(
    encoder: Encoder, queries: dict[_Words, Vectors], terms: Sequence[Term]
) -> list[Probe]:
    """One for the fact's text, then one for its relation's label, where each was scored."""

    def probe(terms: Sequence[Term]) -> Probe:
        target = np.sum([term.weight * queries[term.words] for term in terms], axis=0)
        return Probe(encoder.passage_prefix, terms[0].text, target)

    on_label = [term for term in terms if term.is_predicate]
    on_text = [term for term in terms if not term.is_predicate]
    return [probe(group) for group in (on_text, on_label) if group]


def _occlude(encoder: Encoder, probes: Sequence[Probe]) -> list[Shares]:
    """For a model without gradients: what the dot product loses with each word left out."""
    found = []
    for prefix, text, target in probes:
        embed = encoder.embed_queries if prefix == encoder.query_prefix else encoder.embed_passages
        words = list(_WRITTEN_WORD.finditer(text))
        shorter = [text[: word.start()] + text[word.end() :] for word in words]
        whole, *others = (embed([text, *shorter]) @ target).tolist()
        values = [(word.start(), whole - other) for word, other in zip(words, others, strict=True)]
        found.append(Shares(values, gap=0.0, steps=0))
    return found


def _by_word(text: str, values: Sequence[tuple[int, float]]) -> list[Word]:
    words = list(_WRITTEN_WORD.finditer(text))
    starts = [word.start() for word in words]
    sums: dict[int, float] = defaultdict(float)
    for place, value in values:
        sums[max(bisect_right(starts, place) - 1, 0)] += value
    return [Word(text=word[0], value=round(sums[at], 6)) for at, word in enumerate(words)]


def _by_part(
    fact: Fact, on_text: Shares = _UNSCORED, on_label: Shares = _UNSCORED
) -> FactAttribution:
    """Words that spell neither end are what the fact says of them, so they are the predicate's."""
    tokens = tokenize(fact.text)
    if fact.kind == "passage":
        subject, object_ = range(0), range(len(fact.text))
    else:
        object_ = _stretch(tokens, fact.object, from_end=True)
        subject = _stretch([t for t in tokens if t.start not in object_], fact.subject)
    parts = {"subject": 0.0, "predicate": 0.0, "object": 0.0}
    for place, value in on_text.values:
        part = "subject" if place in subject else "object" if place in object_ else "predicate"
        parts[part] += value
    parts["predicate"] += sum(value for _, value in on_label.values)
    free = [t for t in tokens if t.start not in subject and t.start not in object_]
    values = on_text.values + _onto_text(plain_words(fact.predicate), on_label, free)
    rounded = {part: round(value, 6) for part, value in parts.items()}
    return FactAttribution(**rounded, words=_by_word(fact.text, values))


def _stretch(tokens: Sequence[Token], label: str, from_end: bool = False) -> range:
    """The letters at which the words spell `label`, if they do."""
    wanted = [token.folded for token in tokenize(label)]
    firsts = range(len(tokens) - len(wanted) + 1) if wanted else range(0)
    for first in reversed(firsts) if from_end else firsts:
        run = tokens[first : first + len(wanted)]
        if [token.folded for token in run] == wanted:
            return range(run[0].start, run[-1].end)
    return range(0)


def _onto_text(label: str, shares: Shares, tokens: Sequence[Token]) -> list[tuple[int, float]]:
    """Show the shares of a relation's label on the same words of the fact, where it has them."""
    starts = {token.folded: token.start for token in reversed(tokens)}
    return [
        (starts[fold(word.text)], word.value)
        for word in _by_word(label, shares.values)
        if fold(word.text) in starts
    ]
