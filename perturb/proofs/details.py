"""What a search for a proof saw on its way. The explanation stores exactly this."""

from dataclasses import dataclass, field

from perturb.proofs.hops import HopTest
from perturb.vocabulary import Minimality


@dataclass(frozen=True)
class Noise:
    """How often an unchanged prompt gave another answer."""

    repeats: int
    changed: int


@dataclass(frozen=True, kw_only=True)
class ProofDetails:
    """The detail behind a verdict and its sets of facts."""

    sufficient_minimality: Minimality | None = None
    necessary_minimality: Minimality | None = None
    answer_with_sufficient: str | None = None
    """What the sufficient facts alone gave, which counted as the same answer."""
    answer_without_necessary: str | None = None
    answer_without_facts: str | None = None
    connection_tested: bool = False
    """Whether the proof was found to state the answer, or found not to."""
    hop_tests: list[HopTest] = field(default_factory=list)
    still_stated: str | None = None
    """Words of the prompt, outside the evidence, that state the answer."""
    noise: Noise | None = None
    """Null when the generator is deterministic, or nothing was repeated."""
    out_of_budget: bool = False
    """Whether more calls were needed for a verdict."""
