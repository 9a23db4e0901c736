"""What a run has found so far: a list of claims, and the proof of the main one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kg_explain.answers.findings import ReadClaim, Reading
from kg_explain.document.claims import Aside, ClaimTest, ClaimVerdict
from kg_explain.document.needs import MinimalContext, Removal, RowTest
from kg_explain.document.proof import Search
from kg_explain.document.scores import Attribution
from kg_explain.pipeline.levels import Reliance
from perturb.claims.tally import Target
from perturb.estimators.influence import Influence
from perturb.games.units import Units
from perturb.proofs.proof import Proof
from perturb.proofs.verdict import Finding
from perturb.vocabulary import Level


@dataclass
class ClaimResult:
    """One claim: what the evidence says of it, and what the tests have added."""

    read: ReadClaim
    verdict: ClaimVerdict | None = None
    """The verdict of its tests. Without one, that of its reading stands."""
    reason: str = ""
    test: ClaimTest | None = None
    linking: tuple[int, ...] = ()
    triggered_by: tuple[int, ...] = ()
    needs: Target | None = None
    """The facts that the shared runs showed the model to need for it."""
    leads: Mapping[int, float] = field(default_factory=dict)
    """For every fact, the chance by reading alone that the claim needs it."""
    influence: list[float] | None = None


@dataclass
class RunResults:
    """Both searches fill in the same fields, so nothing after them asks which one ran."""

    answer: str
    units: Mapping[Level, Units]
    search: Search | None = None
    claims: list[ClaimResult] = field(default_factory=list)
    asides: tuple[Aside, ...] = ()
    refuses: bool = False
    proof: Proof = field(default_factory=lambda: Proof("undetermined", ""))
    """That of the main claim. It is empty until one is found."""
    finding: Finding | None = None
    """A verdict on the answer as a whole. Without one, the verdict follows from the claims."""
    regenerated: str | None = None
    """What came in its place, when the answer did not come back."""
    influences: Mapping[Level, Influence] = field(default_factory=dict)
    reliance: Mapping[Level, Reliance] = field(default_factory=dict)
    why_unscored: str = "Depth quick measures no influence."
    why_open: str | None = None
    """Why some of a long answer's reliance is unknown."""
    minimal: MinimalContext | None = None
    why_no_minimal: str | None = None
    removals: list[Removal] = field(default_factory=list)
    row_tests: list[RowTest] = field(default_factory=list)
    attribution: Attribution | None = None
    notes: list[str] = field(default_factory=list)

    def take(self, reading: Reading) -> None:
        """Start from this reading of the answer."""
        self.claims = [ClaimResult(claim) for claim in reading.claims]
        self.asides, self.refuses = reading.asides, reading.refuses

    @property
    def read_claims(self) -> list[ReadClaim]:
        return [claim.read for claim in self.claims]

    @property
    def needs(self) -> list[Target]:
        """What each claim was seen to need."""
        return [claim.needs for claim in self.claims if claim.needs]

    @property
    def unneeded(self) -> set[int]:
        """The facts without which the answer was seen to come back, and that no test credited."""
        if self.search == "by_claim":
            return {at for at, share in enumerate(self.reliance.get("edge", ())) if share == 0}
        if self.minimal is None:
            return set()
        return set(range(self.units["edge"].fact_count)).difference(self.proof_facts or ())

    @property
    def is_unstable(self) -> bool:
        return self.finding is not None and self.finding.verdict == "unstable"

    @property
    def chain(self) -> list[int] | None:
        """One copy of each fact that the answer was shown to rest on; None if that is unknown."""
        if self.search == "by_claim":
            return [part[0] for target in self.needs for part in target.parts]
        proof = self.proof
        return None if proof.sufficient is None else [*proof.sufficient, *(proof.linking or ())]

    @property
    def proof_facts(self) -> list[int] | None:
        """The facts of the proof's sets and hops, and all those that the claims need."""
        if self.chain is None:
            return None
        return sorted(self.main_facts.union(*(need.facts or () for need in self.needs)))

    @property
    def main_facts(self) -> set[int]:
        """The facts of the proof's sets and hops, which are about the main claim alone."""
        proof = self.proof
        hops = {test.fact for test in proof.hop_tests if test.outcome == "followed"}
        return hops.union(proof.sufficient or (), proof.linking or (), proof.necessary or ())
