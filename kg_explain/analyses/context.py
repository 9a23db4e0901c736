"""What every analysis works from: an explanation, its live game, and the user's options."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, TypeVar

from graph_store.facts import Fact
from kg_explain.analyses.options import FactOptions, Options
from kg_explain.document.analysis_parts import Trial, UnitSet
from kg_explain.document.claims import main_statement
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.levels import NO_UNITS, units_of
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.games.game import Context, Game
from perturb.games.units import Unit, Units
from perturb.searches.blocks import Blocks
from perturb.searches.heuristic import SearchHeuristic
from perturb.searches.smallest import Smallest
from perturb.searches.space import Choice
from perturb.vocabulary import Level, Minimality

OptionsT = TypeVar("OptionsT", bound=Options, covariant=True)


class NotApplicableError(Exception):
    """An analysis has nothing to work on. The message says why, and what would mend it."""


@dataclass(frozen=True)
class AnalysisContext(Generic[OptionsT]):
    """`explanation` holds whatever earlier analyses have found."""

    explainer: Explainer
    prepared: PreparedQuery
    game: Game
    explanation: Explanation
    options: OptionsT

    @cached_property
    def units(self) -> Units:
        """The units that were asked for: by default, edges."""
        return self.units_at(self.options.unit or "edge")

    @cached_property
    def blocks(self) -> Blocks:
        """The same units, as they move in an order."""
        return Blocks(self.units)

    def units_at(self, level: Level) -> Units:
        """The units of a level that has any."""
        units = units_of(self.prepared)[level]
        if not units.members:
            raise NotApplicableError(NO_UNITS[level])
        return units

    @cached_property
    def relevance(self) -> list[float] | None:
        """The retriever's score for each fact, or else one that falls with its rank."""
        if self.prepared.retrieval.order == "none":
            return None
        if self.prepared.retrieval.order == "score":
            return [fact.relevance or 0.0 for fact in self.prepared.facts]
        return [1 / self.prepared.ranks.get(f.id, 1 + i) for i, f in enumerate(self.prepared.facts)]

    @cached_property
    def heuristic(self) -> SearchHeuristic:
        """Facts are tried by the size of their influence, or failing that by their relevance."""
        weights = self.relevance or [0.0] * self.game.size
        if self.explanation.levels.edge is not None:
            weights = [
                abs(unit.influence_or_reliance) for unit in self.explanation.levels.edge.units
            ]
        return SearchHeuristic(
            self.prepared.facts, self.prepared.question, self.prepared.topic, weights
        )

    @property
    def weights(self) -> list[float]:
        """The same for each unit."""
        return self.heuristic.unit_weights(self.units)

    @property
    def key_facts(self) -> list[int]:
        """The facts that the user chose; else those of the proof, or that name the answer."""
        found = self.explanation
        proof = [*(found.sufficient or ()), *(found.necessary or ()), *(found.linking or ())]
        if self.options.claim is not None or not proof:
            claims = found.claims if main_statement(found.claims) else []
            made = [claim for claim in claims if self.prepared.same(found.answer, claim.text)]
            proof = [index for claim in made for index in (*claim.facts, *claim.linking)] or proof
        chosen = self.options.facts if isinstance(self.options, FactOptions) else None
        return list(dict.fromkeys(chosen or proof or self.heuristic.support(self.game.answer)))

    @property
    def suspects(self) -> list[int]:
        """Every fact: the key ones, those on the way to the answer, then the rest by weight."""
        heaviest = sorted(self.game.full, key=lambda fact: -self.heuristic.weights[fact])
        support = self.heuristic.support(self.game.answer)
        return list(dict.fromkeys([*self.key_facts, *support, *heaviest]))

    @property
    def value(self) -> Literal["log_probability", "similarity"]:
        """What values are measured in."""
        return "log_probability" if self.game.oracle.can_score else "similarity"

    @property
    def noun(self) -> str:
        """What to call the units."""
        return {"edge": "facts", "relation": "relation types"}.get(
            self.units.level, f"{self.units.level}s"
        )

    def named(self, chosen: Iterable[int]) -> list[Unit]:
        """The units at these positions."""
        return [self.units.members[unit] for unit in sorted(chosen)]

    def kept(self, choice: Collection[int]) -> UnitSet:
        """Units, with the facts in the prompt when only they are kept."""
        return UnitSet(facts=list(self.units.keeping(choice)), units=self.named(choice))

    def removed(self, choice: Collection[int]) -> UnitSet:
        """Units, with the facts that go when they are removed."""
        gone = self.game.without(self.units.removing(choice))
        return UnitSet(facts=list(gone), units=self.named(choice))

    def trial(self, context: Context) -> Trial:
        """A context with its answer, seen by generating."""
        return Trial(context=list(context), answer=self.game.answers([context])[0])

    def change(self, context: Context) -> float:
        """How far a context moves the original answer's value."""
        original, edited = self.game.values([self.game.full, context])
        return edited - original

    def fits(self, context: Context) -> bool:
        """Whether the generator can read a context that holds new facts."""
        return self.prepared.oracle.fits([self.game.facts[index] for index in context])

    def index_of(self, fact: Fact) -> int:
        """A fact's index in the evidence, whatever its score is now; else a new index."""
        known = (i for i, f in enumerate(self.game.facts) if (f.id, f.text) == (fact.id, fact.text))
        index = next(known, None)
        return self.game.add(fact) if index is None else index


def choice_of(units: Units, named: Iterable[Unit]) -> Choice:
    """The units that a document names. Copies of one fact share an id, so their facts count too."""
    wanted = {(unit.id, unit.facts) for unit in named}
    return frozenset(i for i, unit in enumerate(units.members) if (unit.id, unit.facts) in wanted)


def minimality_of(search: Smallest) -> Minimality | None:
    """How small a search's best choice is known to be."""
    if search.best is None:
        return None
    return "minimum" if search.exact else "1-minimal" if search.irreducible else "cut_short"


def unexplored_note(search: Smallest, noun: str) -> str | None:
    """What a search did not try."""
    if search.exact:
        return None
    least = max(search.cleared + 1, 1)
    if search.best is None:
        return f"The budget ended before every set of {least} or more {noun} was tried."
    most = len(search.best) - 1
    sizes = f"{least}" if least >= most else f"{least} to {most}"
    return f"The budget does not cover every smaller set (of size {sizes})."
