"""What is put to a checker, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Protocol

from graph_store.facts import Fact
from kg_explain.document.claims import Aside, Basis, Excerpt, Working
from kg_explain.document.record import CheckerSetup

Support = Literal["supported", "unsupported", "contradicted", "undetermined"]

CONTEXT_MARK = " … "
"""In a statement, it stands between a list's lead-in or the question, and the claim's own words."""


class Statement(NamedTuple):
    """A claim that stands alone."""

    text: str
    is_reply: bool = False
    """Whether it is a reply to the question, whose side details do not count."""
    edge: tuple[str, str, str] | None = None
    """The subject, relation and object, where the statement is an edge and not a sentence."""
    labels: tuple[str, ...] = ()
    """The graph's nodes that it names, where the evidence is another answer and has no nodes."""


@dataclass(frozen=True)
class Finding:
    """What the evidence says of one statement."""

    verdict: Support
    basis: Basis | None = None
    excerpts: tuple[Excerpt, ...] = ()
    working: tuple[Working, ...] = ()
    reason: str = ""
    """Given where the verdict and the basis do not say enough."""
    by_user: bool = False
    """Whether the user's label took the place of the checker's verdict."""

    @property
    def is_supported(self) -> bool:
        return self.verdict == "supported"

    @property
    def holds(self) -> bool | None:
        """Whether the evidence supports it; None when the checker cannot tell."""
        return None if self.verdict == "undetermined" else self.is_supported

    @property
    def parts(self) -> list[list[Excerpt]]:
        """One excerpt of each part is needed to state it. Those of one part are copies."""
        parts: dict[int, list[Excerpt]] = {}
        for excerpt in self.with_stance("states"):
            parts.setdefault(excerpt.part, []).append(excerpt)
        return list(parts.values())

    @property
    def facts(self) -> list[int]:
        """The facts that state it, or else those that contradict it."""
        shown = self.with_stance("states") or self.with_stance("contradicts")
        return sorted({excerpt.fact for excerpt in shown})

    def with_stance(self, stance: str) -> list[Excerpt]:
        return [excerpt for excerpt in self.excerpts if excerpt.stance == stance]

    def renumbered(self, indices: Sequence[int]) -> "Finding":
        """The finding on a part of the evidence, with the indices that its facts have in all."""
        return replace(
            self,
            excerpts=tuple(e.model_copy(update={"fact": indices[e.fact]}) for e in self.excerpts),
            working=tuple(
                w.model_copy(update={"facts": [indices[fact] for fact in w.facts]})
                for w in self.working
            ),
        )


@dataclass(frozen=True)
class ReadClaim:
    """Characters `start` to `end` of an answer, and what the evidence says of them."""

    start: int
    end: int
    statement: str
    finding: Finding
    main: bool = False


@dataclass(frozen=True)
class Reading:
    """A whole answer. Each of its words is in a claim or in an aside."""

    claims: tuple[ReadClaim, ...] = ()
    asides: tuple[Aside, ...] = ()
    refuses: bool = False


class Usage(NamedTuple):
    """The tokens that a checker has spent on a server."""

    input_tokens: int = 0
    output_tokens: int = 0


class Checker(Protocol):
    """Decides what evidence supports. One is made for each question, and counts what it spends."""

    @property
    def setup(self) -> CheckerSetup | None:
        """The model that has judged, for the document. None while none has been asked."""

    @property
    def usage(self) -> Usage:
        """What it has spent on a server."""

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        """One finding for each statement. Its facts are indices into `evidence`."""

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        """Cut an answer into claims, and check each."""

    def refuses(self, question: str, answer: str) -> bool:
        """Whether the answer declines to answer, judged with no evidence."""

    def skip_cache(self) -> None:
        """Judge afresh from now on."""

    def notes(self) -> Iterator[str]:
        """What the user should know of how the checking went."""


class CheckerAround:
    """A `Checker` that passes everything on to another. A subclass changes one part."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    @property
    def setup(self) -> CheckerSetup | None:
        return self._checker.setup

    @property
    def usage(self) -> Usage:
        return self._checker.usage

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        return self._checker.check(question, statements, evidence)

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        return self._checker.read(question, answer, evidence)

    def refuses(self, question: str, answer: str) -> bool:
        return self._checker.refuses(question, answer)

    def skip_cache(self) -> None:
        self._checker.skip_cache()

    def notes(self) -> Iterator[str]:
        return self._checker.notes()
