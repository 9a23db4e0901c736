"""Finding, by their words alone, the few excerpts that are worth checking against a claim."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from graph_store.stop_words import NEGATIONS, PRONOUNS
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.words import are_variants, content, name_terms, names, terms, words

Terms = frozenset[str]

_MOST_SENTENCES, _MOST_TRIPLES = 3, 10
_LEAST_GAIN = 0.08
"""The share of a claim's weight that a further sentence must add."""
_NAMED = 0.5
"""The share of a label's weight that names it."""
_CONTEXT_SENTENCES = 4


class ExcerptIndex:
    """Excerpts by their terms, each term weighted by its inverse document frequency."""

    def __init__(self, excerpts: Iterable[Excerpt]) -> None:
        self.excerpts = list(excerpts)
        self._holding: dict[str, list[int]] = defaultdict(list)
        self._position = {excerpt: at for at, excerpt in enumerate(self.excerpts)}
        self._names: set[Terms] = set()
        self._capitalised: Counter[str] = Counter()
        self._by_opening: dict[str, set[str]] = defaultdict(set)
        self._by_initials: dict[str, set[str]] = defaultdict(set)
        for at, excerpt in enumerate(self.excerpts):
            for term in excerpt.terms | terms(excerpt.about):
                self._holding[term].append(at)
                self._by_opening[term[:4]].add(term)
            for word in words(excerpt.text)[0 if excerpt.triple else 1 :]:
                self._capitalised[word.key] += 1 if word.capital else -1
            for name in names(excerpt.text):
                self._names.add(terms(name))
                parts = content(name)
                for last in range(2, len(parts) + 1):
                    initials = "".join(part.key[0] for part in parts[:last])
                    self._by_initials[initials] |= {part.term for part in parts[:last]}
        for about in {excerpt.about for excerpt in self.excerpts}:
            self._capitalised.update(word.key for word in words(about) if word.capital)

    def is_name(self, text: str) -> bool:
        """Whether the evidence mostly writes these words with capitals."""
        found = content(text)
        return bool(found) and all(self._capitalised[word.key] > 0 for word in found)

    def knows(self, term: str) -> bool:
        """Whether any excerpt holds the term."""
        return term in self._holding

    def names_another(self, text: str, name: str) -> bool:
        """Whether the text has a namesake in place of this name, as Orlo Mills for Vell Mills."""
        ours = terms(name)
        others = [] if ours <= terms(text) else map(terms, names(text, self.is_name))
        unlike = (theirs for theirs in others if ours & theirs and theirs - ours)
        return any(not any(ours | theirs <= full for full in self._names) for theirs in unlike)

    def terms_of(self, claim: str) -> Terms:
        """A claim's terms as the evidence spells them: Italy for Italian, initials in full."""
        found = set(terms(claim))
        for word in words(claim):
            if word.number or not word.capital:
                continue
            if claim[word.start : word.end].isupper() and word.key in self._by_initials:
                found = found - {word.term} | self._by_initials[word.key]
                found |= {word.term} & self._holding.keys()
            elif word.term in found and not self.knows(word.term):
                found = found - {word.term} | (self._variants(word.term) or {word.term})
        return frozenset(found)

    def weight(self, some: Iterable[str]) -> float:
        """The summed weight of terms. One that no excerpt holds weighs as the rarest does."""
        total = len(self.excerpts) + 1
        return sum(1 + math.log(total / max(len(self._holding.get(t, ())), 1)) for t in some)

    def coverage(self, wanted: Terms, excerpts: Iterable[Excerpt]) -> float:
        """The share of the terms' weight that these excerpts hold."""
        held = {term for excerpt in excerpts for term in excerpt.terms | terms(excerpt.about)}
        return self.weight(wanted & held) / self.weight(wanted) if wanted else 0.0

    def ranked(self, wanted: Terms, among: Collection[int] | None = None) -> list[Excerpt]:
        """The excerpts of these facts that hold any of the terms, the closest first."""
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(wanted):
            weight = self.weight([term])
            for at in self._holding.get(term, ()):
                scores[at] += weight
        found = [at for at in scores if among is None or self.excerpts[at].fact in among]
        # Of two sentences that hold the same terms, the shorter says less besides.
        found.sort(key=lambda at: (len(self.excerpts[at].terms) / 50 - scores[at], at))
        return [self.excerpts[at] for at in found]

    def likeliest(self, statements: Sequence[str]) -> str:
        """Of a pronoun's readings, the first that one excerpt bears out about as well as any."""
        readings = [self.terms_of(statement) for statement in statements]
        shared = frozenset.intersection(*readings)

        def borne_out(wanted: Terms) -> float:
            about = (
                e for e in self.ranked(wanted) if self.coverage(wanted - shared, [e]) >= _NAMED
            )
            return max((self.coverage(shared, [e]) for e in about), default=0.0)

        scores = [borne_out(wanted) for wanted in readings] if len(readings) > 1 else [0.0]
        return next(s for s, v in zip(statements, scores, strict=True) if v >= 0.75 * max(scores))

    def cover(self, claim: str, ranked: Sequence[Excerpt], spoken_of: Terms) -> list[Excerpt]:
        """A few excerpts that together hold the claim's terms, chosen greedily.

        `spoken_of` holds the terms of the whole answer, where a triple's other end may be named.
        """
        wanted = self.terms_of(claim)
        named = name_terms(claim, self.is_name)
        fits = {e: fit for e in ranked if (fit := self._fit(e, wanted, spoken_of))}
        chosen: list[Excerpt] = []
        left = wanted
        while fits:
            gains = {e: fit * self._gain(e, wanted, left, named) for e, fit in fits.items()}
            best = max(gains, key=gains.__getitem__)
            sentences = sum(excerpt.triple is None for excerpt in (*chosen, best))
            least = _LEAST_GAIN * self.weight(wanted) if chosen and not best.triple else 0
            if gains[best] <= least or sentences > _MOST_SENTENCES or len(chosen) == _MOST_TRIPLES:
                break
            chosen.append(best)
            left -= best.terms | terms(best.about)
            del fits[best]
        if any(e.triple and named and named <= e.terms for e in chosen):
            # A sentence on someone else must not lend a triple the one word that it lacks.
            chosen = [e for e in chosen if e.triple or not self._is_of_others(e, wanted)]
        return [e for e in chosen if len(chosen) == 1 or not self._only_names(e, claim, chosen)]

    def _is_of_others(self, excerpt: Excerpt, wanted: Terms) -> bool:
        found = [terms(name) for name in names(f"{excerpt.text} {excerpt.about}", self.is_name)]
        return bool(found) and not any(name <= wanted for name in found)

    def premise(self, excerpts: Sequence[Excerpt], claim: str) -> str:
        """The excerpts as one text, each after whatever says whom it speaks of."""
        named = name_terms(claim, self.is_name)
        pieces = []
        for excerpt in sorted(excerpts, key=self._position.__getitem__):
            missing = named - excerpt.terms
            # Unnamed, a description of someone else would be read as one of the claim's subject.
            if missing & terms(excerpt.about) or (
                terms(excerpt.about).isdisjoint(excerpt.terms) and excerpt.about
            ):
                pieces.append(f"{excerpt.about}:")
            elif missing and any(word.key in PRONOUNS for word in words(excerpt.text)):
                pieces += [earlier.text for earlier in self._antecedent(excerpt, missing)]
            if (
                excerpt.triple
                and not excerpt.says_more
                and len(excerpt.triple[1].split()) <= 2
                and _is_noun(excerpt.triple[1])
            ):
                subject, relation, value = (
                    part.replace("_", " ").strip('"') for part in excerpt.triple
                )
                pieces.append(f"The {relation} of {subject} is {value}.")
                continue
            pieces.append(excerpt.text if excerpt.text[-1] in ".!?\"'”’" else f"{excerpt.text}.")
        return " ".join(dict.fromkeys(pieces))

    def around(self, excerpt: Excerpt) -> list[Excerpt]:
        """An excerpt, and the sentences of its fact before and after it."""
        at = self._position[excerpt]
        near = self.excerpts[max(at - 1, 0) : at + 2]
        return [excerpt, *(e for e in near if e.fact == excerpt.fact and e is not excerpt)]

    def _only_names(self, excerpt: Excerpt, claim: str, chosen: Sequence[Excerpt]) -> bool:
        """Whether a sentence has just one name of the claim, and leads to none of the others."""
        shared = (excerpt.terms | terms(excerpt.about)) & self.terms_of(claim) - NEGATIONS
        others = {term for e in chosen if e is not excerpt for term in e.terms | terms(e.about)}
        leads_on = not others.isdisjoint(name_terms(excerpt.text, self.is_name) - shared)
        is_one_name = any(shared <= self.terms_of(name) for name in names(claim, self.is_name))
        return bool(shared) and is_one_name and not (excerpt.triple or leads_on)

    def _antecedent(self, excerpt: Excerpt, missing: set[str]) -> list[Excerpt]:
        at = self._position[excerpt]
        before = self.excerpts[max(at - _CONTEXT_SENTENCES, 0) : at]
        return [e for e in before if e.fact == excerpt.fact and e.terms & missing][-1:]

    def _variants(self, term: str) -> set[str]:
        return {other for other in self._by_opening.get(term[:4], ()) if are_variants(term, other)}

    def _fit(self, excerpt: Excerpt, wanted: Terms, spoken_of: Terms) -> float:
        """For a triple, how fully the claim names its parts; 0 unless it names both ends."""
        if excerpt.triple is None:
            return 1.0
        subject, predicate, value = (terms(part.replace("_", " ")) for part in excerpt.triple)
        here = [self._share(end, wanted) for end in (subject, value - subject or value)]
        around = [self._share(end, wanted | spoken_of) for end in (subject, value)]
        relation = self._share(predicate, wanted)
        if min(around) < _NAMED or (here[1] < _NAMED and min(here[0], relation) < _NAMED):
            return 0.0
        return around[0] * (0.2 + here[1]) * (1 + here[0]) * (1 + relation) / 4.8

    def _share(self, label: Terms, held: Terms) -> float:
        share = self.weight(label & held) / self.weight(label) if label else 0.0
        # A year names a date, and a number its measurement.
        by_number = (
            any(term.isdigit() and len(term) > 2 for term in label & held) and len(label) <= 3
        )
        return max(share, _NAMED * by_number)

    def _gain(self, excerpt: Excerpt, wanted: Terms, left: Terms, named: set[str]) -> float:
        new = (excerpt.terms | terms(excerpt.about)) & left
        if excerpt.triple:
            # Its relation's words count only once the claim is known to join its two ends.
            ends = [terms(end.replace("_", " ")) for end in excerpt.triple[::2]]
            joined = min(self._share(end, wanted) for end in ends) >= _NAMED
            return self.weight(new) if joined or new & (ends[0] | ends[1]) else 0.0
        # A name alone is no reason to add a sentence: it would lend that name to a pronoun.
        is_idle = left != wanted and not new - named and not excerpt.terms & named - left
        return 0.0 if is_idle else self.weight(new) - len(excerpt.terms) / 50


def _is_noun(relation: str) -> bool:
    """Whether a relation reads as "the X of": it has no preposition, auxiliary or verb's ending."""
    return len(content(relation)) == len(words(relation)) and not relation.endswith(("ed", "s"))
