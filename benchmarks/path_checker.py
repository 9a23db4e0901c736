"""A scripted checker for made-up graphs, whose names and relations mean nothing to a model."""

from collections.abc import Iterator, Sequence

from graph_store.facts import Fact
from kg_explain.answers.findings import Checker, Finding, ReadClaim, Reading, Statement, Usage
from kg_explain.document.claims import Excerpt
from kg_explain.pipeline.explainer import Explainer
from perturb.games.paths import named_nodes, walks_from


class PathChecker:
    """Facts state an answer if a path of them leads to it from the question."""

    setup, usage = None, Usage()

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        return [_finding(question, statement.text, evidence) for statement in statements]

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        claim = ReadClaim(0, len(answer), answer, _finding(question, answer, evidence), main=True)
        return Reading(refuses=True) if self.refuses(question, answer) else Reading((claim,))

    def refuses(self, question: str, answer: str) -> bool:
        return answer == "unknown"

    def skip_cache(self) -> None:
        """It keeps nothing."""

    def notes(self) -> Iterator[str]:
        return iter(())


class PathExplainer(Explainer):
    def checker(self) -> Checker:
        return PathChecker()


def _finding(question: str, answer: str, facts: Sequence[Fact]) -> Finding:
    ends = named_nodes(facts, answer)
    for walk in walks_from(facts, named_nodes(facts, question)):
        if walk.nodes[-1] in ends:
            excerpts = (
                Excerpt(fact=at, text=facts[at].text, quote=facts[at].text, stance="states", part=n)
                for n, at in enumerate(walk.facts)
            )
            return Finding("supported", "stated", tuple(excerpts))
    return Finding("unsupported")
