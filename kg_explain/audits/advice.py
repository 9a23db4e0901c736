"""What a finding may advise in one audit, and the order that findings come in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from kg_explain.audits.migrations import hops_of
from kg_explain.audits.shapes import Advice

_EXAMPLES = 10
# A wrong answer outweighs one that is only fragile, and that outweighs waste.
WRONG, FRAGILE, WASTE = 1.0, 0.1, 0.02


@dataclass(frozen=True)
class Controls:
    """Which parts of the audited system are ours, so that our flags change them."""

    retriever: bool
    model: bool
    hops: int

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        built_in = settings.get("retriever") == "built-in"
        return cls(
            retriever=built_in,
            model=built_in and settings.get("depth") != "read",
            hops=hops_of(settings),
        )

    def fewer_facts(self, count: int) -> str:
        return f"--top-k {count}" if self.retriever else f"passing on only the top {count}"

    @property
    def prompt_and_model(self) -> str:
        if self.model:
            return "reword the prompt with --template, or try a stronger --model"
        return "reword your prompt, or try a stronger model"


@dataclass(frozen=True)
class Finding:
    """`weight` is that of each answer that it touches."""

    weight: float
    title: str
    evidence: str
    advice: str | None
    """None where the advice on size is all there is."""
    ids: list[str]
    size: tuple[int | None, str] | None = None
    """A number of facts to keep, or None for more than now, with the advice to do so."""
    questions: int | None = None
    command: str | None = None


def in_order(leading: Iterable[Finding], others: Iterable[Finding]) -> list[Advice]:
    """The others follow by weight. The first advice on the number of facts overrules any other."""

    def count(finding: Finding) -> int:
        return len(finding.ids) if finding.questions is None else finding.questions

    listed: list[Advice] = []
    sizes = []
    for finding in [*leading, *sorted(filter(count, others), key=lambda f: -f.weight * count(f))]:
        advice = [finding.advice]
        if finding.size is not None:
            sizes.append(finding.size[0])
            advice = [finding.size[1], *advice] if sizes[-1] == sizes[0] else advice
        if any(advice):
            listed.append(
                {
                    "title": finding.title,
                    "evidence": finding.evidence,
                    "advice": " ".join(filter(None, [*advice, finding.command])),
                    "command": finding.command,
                    "questions": count(finding),
                    "examples": finding.ids[:_EXAMPLES],
                }
            )
    return listed
