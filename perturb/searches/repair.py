"""The fewest removals and additions that lead the generator to the right answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from graph_store.facts import Fact
from perturb.games.game import Context, Game
from perturb.games.overlap import token_f1
from perturb.games.units import Units
from perturb.searches.counterfactuals import chase
from perturb.searches.graph_lookup import Route
from perturb.searches.heuristic import SearchHeuristic, holders, holding
from perturb.searches.predicates import Predicate
from perturb.searches.smallest import Smallest
from perturb.searches.space import Choice, Space

_ROUTES = 3


@dataclass(frozen=True)
class RepairSearch:
    """A search whose first moves remove units, and whose later ones add `offered` facts."""

    search: Smallest
    units: Units
    offered: list[Fact]

    @property
    def removed(self) -> list[int]:
        """The units that the best repair removes."""
        return sorted(move for move in self.search.best or () if move < len(self.units))

    @property
    def added(self) -> list[Fact]:
        """The facts that it adds, at the end of the evidence."""
        moves = sorted(self.search.best or ())
        return [self.offered[move - len(self.units)] for move in moves if move >= len(self.units)]


def find_repair(
    game: Game,
    units: Units,
    heuristic: SearchHeuristic,
    target: str,
    routes: Sequence[Route],
    *,
    prove: bool = True,
    fits: Callable[[Sequence[Fact]], bool] = lambda _: True,
) -> RepairSearch:
    """Add what a route to `target` lacks, remove what heuristic elsewhere, then shrink the change.

    With `prove`, the rest of the budget goes on showing that no smaller repair exists.
    """
    present = {fact.id: index for index, fact in enumerate(game.facts[: game.size])}

    def promise(route: Route) -> tuple[float, int]:
        # Relations that the question speaks of come first; then what is nearly there already.
        spoken_of = token_f1(heuristic.question, " ".join(fact.predicate for fact in route))
        return -spoken_of, sum(fact.id not in present for fact in route)

    chosen = sorted(routes, key=promise)[:_ROUTES]
    offered = list({f.id: f for route in chosen for f in route if f.id not in present}.values())
    move_of = {fact.id: len(units) + at for at, fact in enumerate(offered)}

    space = repair_space(game, units, target, offered, fits)
    plans = [
        (
            frozenset(move_of[fact.id] for fact in route if fact.id in move_of),
            {present[fact.id] for fact in route if fact.id in present},
        )
        for route in chosen
    ]
    if support := heuristic.support(target):
        plans.append((frozenset(), set(support)))
    weights = heuristic.unit_weights(units)
    search = Smallest(space, weights + [max(weights, default=0.0) + 1] * len(offered))
    suspects = [*move_of.values(), *holders(units, heuristic.support(game.answer))]
    search.guided(_guesses(space, units, heuristic, plans), suspects)
    if search.best is None or prove:
        search.exhaustive()
    return RepairSearch(search, units, offered)


def repair_space(
    game: Game,
    units: Units,
    target: str,
    offered: Sequence[Fact],
    fits: Callable[[Sequence[Fact]], bool],
) -> Space:
    """The first moves remove a unit; the later ones add an offered fact at the end."""

    def context_of(choice: Choice) -> Context:
        added = (game.add(fact) for move, fact in enumerate(offered, len(units)) if move in choice)
        return (*units.removing(choice), *added)

    return replace(
        Space.removing(game, units, Predicate("is", target)),
        size=len(units) + len(offered),
        context_of=context_of,
        fits=lambda context: fits([game.facts[index] for index in context]),
    )


def _guesses(
    space: Space, units: Units, heuristic: SearchHeuristic, plans: list[tuple[Choice, set[int]]]
) -> Iterator[Choice]:
    """Each plan is what to add, and the evidence to spare. Gentle guesses come first."""
    yield from (additions for additions, _ in plans)
    for additions, spared in plans or [(frozenset(), set())]:

        def removing(facts: set[int], also: Choice = additions, but: set[int] = spared) -> Choice:
            return also | holding(units, facts - but)

        yield from chase(space, heuristic, removing)
        yield additions | (frozenset(range(len(units))) - holding(units, spared))
