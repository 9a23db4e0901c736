"""What needs no model: Shapley error, minimum sets, calls in large contexts, and noise.

python -m benchmarks.games DATA [shapley] [reliance] [minimum] [growth] [noise]

Everything goes through the whole pipeline with a plain function, so every repeat is counted.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import kg_explain
from benchmarks.path_checker import PathExplainer
from kg_explain.api import explain_prepared
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace
from perturb.estimators.exact import shapley_of_table, subset_numbers
from perturb.estimators.influence import METHODS

BUDGET = 64
SEEDS = 5
Triple = tuple[str, str, str]


class Recorded:
    """A generator that replays a complete game of a real model."""

    def __init__(self, path: Path) -> None:
        self.game = json.loads(path.read_text())
        self.evidence = [tuple(fact) for fact in self.game["facts"]]
        self.exact = shapley_of_table(np.array(self.game["log_prob"]))

    def __call__(self, question: str, facts: Sequence[Any]) -> str:
        return self.game["answer"] if self.game["same_answer"][self._subset(facts)] else "other"

    def score(self, question: str, facts: Sequence[Any], answer: str) -> float:
        return float(self.game["log_prob"][self._subset(facts)])

    def explain(self, **options: Any) -> dict[str, Any]:
        question = self.game["question"]
        return kg_explain.explain(
            question, evidence=self.evidence, generator=self, **options
        ).to_dict()

    def error(self, values: Iterable[float]) -> float:
        return float(((np.array(values) - self.exact) ** 2).sum() / (self.exact**2).sum())

    def _subset(self, facts: Sequence[Any]) -> int:
        return sum(1 << self.evidence.index(triple) for triple in triples(facts))


@dataclass
class Planted:
    """A generator that gives the answer when it sees every fact of any one proof."""

    question: str
    evidence: list[Triple]
    proofs: list[set[Triple]]
    answer: str = "Goal"

    def __call__(self, question: str, facts: Sequence[Any]) -> str:
        seen = set(triples(facts))
        return self.answer if any(proof <= seen for proof in self.proofs) else "unknown"

    def explain(self, generator: Callable[..., str] | None = None) -> dict[str, Any]:
        explainer = PathExplainer(Settings(depth="quick"), generator=generator or self)
        trace = parse_trace({"question": self.question, "evidence": self.evidence})
        return explain_prepared(explainer, prepare_trace(explainer, trace)).to_dict()

    def is_smallest(self, indices: list[int] | None) -> bool:
        found = {self.evidence[index] for index in indices or ()}
        return found in self.proofs and len(found) == min(map(len, self.proofs))


def triples(facts: Sequence[Any]) -> list[Triple]:
    return [(fact.subject, fact.predicate, fact.object) for fact in facts]


def unhinted(count: int, sizes: Sequence[int], rng: random.Random) -> Planted:
    """Unconnected facts, none of which names the question or the answer."""
    evidence = [(f"s{i}", f"p{i}", f"o{i}") for i in range(count)]
    shuffled = iter(rng.sample(evidence, count))
    return Planted("What is it?", evidence, [{next(shuffled) for _ in range(n)} for n in sizes])


def chain(count: int, rng: random.Random, *, alike: bool = False) -> Planted:
    """One path of three hops among decoy paths. If `alike`, the decoys reach the answer too."""
    evidence: list[Triple] = []
    for path in range(count // 3):
        end = "Goal" if alike or path == 0 else f"c{path}"
        nodes = ["Start", f"a{path}", f"b{path}", end]
        evidence += [(nodes[hop], f"hop{hop}", nodes[hop + 1]) for hop in range(3)]
    proof = set(evidence[:3])
    rng.shuffle(evidence)
    return Planted("Where does Start lead?", evidence, [proof])


def flipping(planted: Planted, kind: str, rng: random.Random) -> Callable[..., str]:
    """The planted generator, with one answer in ten replaced."""

    def generate(question: str, facts: Sequence[Any]) -> str:
        answer = planted(question, facts)
        if rng.random() >= 0.1:
            return answer
        opposite = "unknown" if answer == planted.answer else planted.answer
        return {"fixed": "Elsewhere", "random": f"x{rng.random()}", "opposite": opposite}[kind]

    return generate


def noise_outcome(seed: int, kind: str, *, hinted: bool) -> tuple[str, int]:
    """Whether one noisy trial gave the planted proof, a wrong one or "unstable"; and its calls."""
    rng = random.Random(seed)
    planted = chain(21, rng) if hinted else unhinted(20, [2], rng)
    document = planted.explain(flipping(planted, kind, rng))
    necessary = document["necessary"] or []
    is_right = (
        planted.is_smallest(document["sufficient"])
        and document["verdict"] == ("grounded" if hinted else "shortcut")
        and len(necessary) == 1
        and necessary[0] in document["sufficient"]
    )
    outcome = "unstable" if document["verdict"] == "unstable" else "right" if is_right else "wrong"
    return outcome, document["cost"]["calls"]


def shap_values(game: Recorded, seed: int) -> Any:
    """The `shap` package's Kernel SHAP, its two ends counted in the budget."""
    import shap

    table, count = np.array(game.game["log_prob"]), len(game.evidence)
    np.random.seed(seed)
    explainer = shap.KernelExplainer(lambda m: table[subset_numbers(m > 0)], np.zeros((1, count)))
    return explainer.shap_values(np.ones(count), nsamples=BUDGET - 2, l1_reg=False, silent=True)


def recorded_games(data: Path) -> list[Recorded]:
    return [Recorded(path) for path in sorted((data / "games").glob("*.json"))]


def shapley(data: Path) -> None:
    runs = [(game, seed) for game in recorded_games(data) for seed in range(SEEDS)]
    print(f"Shapley error at {BUDGET} calls: median, worst, share within two standard errors")
    errors = [game.error(shap_values(game, seed)) for game, seed in runs]
    print(f"  {'shap':14}{median(errors):.4f}  {max(errors):.4f}")
    for method in METHODS:
        errors, covered = [], []
        for game, seed in runs:
            edges = game.explain(budget=BUDGET, seed=seed, method=method)["levels"]["edge"]["units"]
            errors.append(game.error([edge["influence"] for edge in edges]))
            covered += [
                abs(edge["influence"] - true) <= 2 * edge["error"]
                for edge, true in zip(edges, game.exact, strict=True)
            ]
        print(f"  {method:14}{median(errors):.4f}  {max(errors):.4f}  {np.mean(covered):.0%}")


def gold_in_top_two(game: Recorded, scores: Iterable[float]) -> float:
    return float(np.isin(np.argsort(-np.array(scores))[:2], game.game["gold_path"]).mean())


def reliance(data: Path) -> None:
    rows = []
    for game in recorded_games(data):
        exact = shapley_of_table(np.exp(game.game["log_prob"]))
        for seed in range(SEEDS):
            edges = game.explain(budget=BUDGET, seed=seed)["levels"]["edge"]["units"]
            found, errors, influence = (
                np.array([edge[name] for edge in edges])
                for name in ("reliance", "reliance_error", "influence")
            )
            gold = [gold_in_top_two(game, scores) for scores in (found, exact, influence)]
            error = ((found - exact) ** 2).sum() / (exact**2).sum()
            rows.append([*gold, error, np.mean(abs(found - exact) <= 2 * errors)])
    print(
        "Gold path in the top two at {} calls: {:.2f} by reliance ({:.2f} by its exact values), "
        "{:.2f} by influence\nReliance: mean Shapley error {:.4f}, {:.0%} within two standard "
        "errors".format(BUDGET, *np.mean(rows, axis=0))
    )


def minimum(data: Path) -> None:
    print("Sufficient sets of the true minimum size")
    hits, calls = [], []
    for game in recorded_games(data):
        least = min(k.bit_count() for k, same in enumerate(game.game["same_answer"]) if same)
        document = game.explain(depth="quick")
        hits.append(len(document["sufficient"]) == least)
        calls.append(document["cost"]["calls"])
    print(f"  recorded games: {sum(hits)} of {len(hits)}, median {median(calls)} calls")
    for sizes in ([2], [3], [4], [2, 3], [2, 4], [3, 4], [2, 3, 4]):
        games = [unhinted(20, sizes, random.Random(seed)) for seed in range(100)]
        documents = [game.explain() for game in games]
        hits = [g.is_smallest(d["sufficient"]) for g, d in zip(games, documents, strict=True)]
        spent = median(document["cost"]["calls"] for document in documents)
        print(f"  20 facts, proofs of {sizes}: {sum(hits)} of {len(hits)}, median {spent} calls")


def growth(data: Path) -> None:
    print("Calls to find 3 planted facts by generating: median (most) of 20 seeds")
    kinds: dict[str, Callable[[int, random.Random], Planted]] = {
        "chain among decoys": chain,
        "decoys reach the answer": lambda count, rng: chain(count, rng, alike=True),
        "the answer is a yes": lambda count, rng: replace(chain(count, rng), answer="yes"),
        "no hint": lambda count, rng: unhinted(count, [3], rng),
    }
    for name, make in kinds.items():
        cells = []
        for count in (30, 75, 150, 300, 600):
            games = [make(count, random.Random(seed)) for seed in range(20)]
            documents = [game.explain() for game in games]
            calls = [document["cost"]["calls"] for document in documents]
            found = [g.is_smallest(d["sufficient"]) for g, d in zip(games, documents, strict=True)]
            missed = "" if all(found) else f" MISSED {found.count(False)}"
            cells.append(f"{count}: {median(calls):g} ({max(calls)}){missed}")
        print(f"  {name:25}" + "   ".join(cells))


def noise(data: Path) -> None:
    print("One answer in ten flipped, 500 trials")
    for hinted in (True, False):
        for kind in ("fixed", "random", "opposite"):
            trials = [noise_outcome(seed, kind, hinted=hinted) for seed in range(500)]
            counts = Counter(outcome for outcome, _ in trials)
            print(
                f"  {'chain' if hinted else 'no hint'}, flips to {kind}: {counts['right']} right, "
                f"{counts['wrong']} wrong, {counts['unstable']} unstable, "
                f"median {median(calls for _, calls in trials):g} calls"
            )


def main() -> None:
    parts = {part.__name__: part for part in (shapley, reliance, minimum, growth, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds games/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in arguments.parts or parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
