"""Claims as the document holds them, and the verdict that they give the whole answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graph_store.store import Store
from kg_explain.answers.citations import cited_facts
from kg_explain.answers.findings import Finding, ReadClaim, Statement
from kg_explain.answers.leads import source_of
from kg_explain.document import claims as stored
from kg_explain.document.proof import Verdict
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import ClaimResult, RunResults
from kg_explain.provenance.warnings import Inspector
from perturb.proofs.proof import ABSTAINED
from perturb.proofs.verdict import Finding as ProofFinding

_AS_READ = {
    "supported": "The evidence states it.",
    "unsupported": "No fact was found that states it.",
    "contradicted": "The evidence states otherwise.",
    "undetermined": "The checker could not tell whether the evidence supports it.",
}
_BY_BASIS = {
    (
        "supported",
        "computed",
    ): "A computation on the evidence confirms it. The evidence may be only a part of the graph.",
    ("supported", "inferred"): "The checker judges that it follows from the evidence.",
    ("contradicted", "computed"): "A computation on the evidence gives a different result.",
    ("contradicted", "inferred"): "The checker judges that the evidence rules it out.",
}
_UNTESTED = "Whether the model needs those facts was not tested."


def stored_claim(prepared: PreparedQuery, answer: str, tested: ClaimResult) -> stored.Claim:
    """One claim, with what reading and testing found."""
    read, finding = tested.read, tested.read.finding
    shown = finding.with_stance("states") or finding.with_stance("contradicts")
    quotes = {excerpt.fact: excerpt.quote or "" for excerpt in reversed(shown)}
    how = _BY_BASIS.get((finding.verdict, finding.basis or "")) or _AS_READ[finding.verdict]
    untested = _UNTESTED if finding.is_supported else ""
    return stored.Claim(
        text=answer[read.start : read.end],
        start=read.start,
        end=read.end,
        statement=read.statement,
        main=read.main,
        verdict=tested.verdict or finding.verdict,
        reason=f"{finding.reason or how} {tested.reason or untested}".strip(),
        by_user=finding.by_user,
        basis=finding.basis,
        working=list(finding.working),
        facts=finding.facts,
        quotes=[quotes[fact] for fact in finding.facts],
        excerpts=list(_excerpts(prepared, finding)),
        path=[] if finding.working else _path(prepared, [part[0].fact for part in finding.parts]),
        linking=list(tested.linking),
        citations=list(_citations(prepared, answer[read.start : read.end], read)),
        test=tested.test,
        triggered_by=list(tested.triggered_by),
        influence=tested.influence,
    )


def with_warnings(
    prepared: PreparedQuery,
    results: RunResults,
    claims: Sequence[stored.Claim],
    store: Store | None,
) -> tuple[list[stored.Claim], list[stored.ClaimWarning]]:
    """The claims with their warnings, and the warnings on a refusal."""
    inspector = Inspector(
        prepared.reader, prepared.steps, store, is_logged=not prepared.retrieved_here
    )
    checked = inspector.with_warnings(claims, results.main_facts)
    return checked, inspector.of_refusal() if results.refuses else []


def _verdict_of_claims(claims: Sequence[stored.Claim]) -> tuple[Verdict, str]:
    """The verdict of an answer that does not refuse, from those of its claims, and why."""
    count, total = Counter(claim.verdict for claim in claims), len(claims)
    flagged = count["unsupported"] + count["contradicted"]
    if total == 1:
        only = claims[0]
        return "unsupported" if only.verdict == "contradicted" else only.verdict, only.reason
    if flagged:
        return "unsupported", f"The evidence does not support {flagged} of the {total} claims."
    open_claims = f"The checker could not judge {count['undetermined']} of the {total} claims."
    if 2 * count["undetermined"] >= total:
        return "undetermined", open_claims
    rest = f" {open_claims}" if count["undetermined"] else ""
    if count["grounded"]:
        needed = f"{count['grounded']} of the {total} claims"
        return "grounded", f"Tests showed that the model needs the evidence for {needed}.{rest}"
    if count["memory"] == total:
        return "memory", "The model makes every claim without the facts that state it."
    stated = total - count["undetermined"]
    return "supported", f"The evidence supports {stated} of the {total} claims.{rest}"


def answer_verdict(
    whole: ProofFinding | None, claims: Sequence[stored.Claim], *, refuses: bool = False
) -> tuple[Verdict, str]:
    """The verdict and its reason. `whole` is that of a test of the answer as a whole, if any.

    An answer is grounded only if its claims are supported.
    """
    whole = whole or (ABSTAINED if refuses else None)
    if whole is None:
        return _verdict_of_claims(claims)
    if whole.verdict == "grounded" and claims:
        as_read = _verdict_of_claims(claims)
        if as_read[0] in ("unsupported", "undetermined"):
            return as_read
    return whole.verdict, whole.reason


def _excerpts(prepared: PreparedQuery, finding: Finding) -> Iterator[stored.Excerpt]:
    for excerpt in finding.excerpts:
        source = source_of(prepared.facts[excerpt.fact], excerpt.text)
        yield excerpt.model_copy(update={"source": source})


def _path(prepared: PreparedQuery, facts: Sequence[int]) -> list[int]:
    """The edges in walking order, if they form one chain that passes through an entity."""
    edges = {i: prepared.facts[i] for i in facts if prepared.facts[i].is_edge}
    degree = Counter(node for fact in edges.values() for node in fact.nodes)
    ends = [node for node in degree if degree[node] == 1]
    starts = {fact.subject_id for fact in edges.values()}
    # Two values of one subject are no path, though they can be walked as one.
    if (
        len(edges) < 2
        or len(ends) != 2
        or (len(starts) == 1 and not set(ends) & set(prepared.topic))
    ):
        return []
    node, path = max(ends, key=lambda end: (end in prepared.topic, end in starts)), list[int]()
    while onward := [i for i, fact in edges.items() if i not in path and node in fact.nodes]:
        path.append(onward[0])
        node = next((other for other in edges[onward[0]].nodes if other != node), node)
    return path if len(path) == len(edges) else []


def _citations(
    prepared: PreparedQuery, words: str, read: ReadClaim
) -> Iterator[stored.ClaimCitation]:
    cited = cited_facts(words, prepared.facts, prepared.references)
    stance, every = read.finding.verdict, {fact for found in cited.values() for fact in found}
    stating = set(read.finding.facts) if stance == "supported" else set()
    if stating and every and stating.isdisjoint(every):
        # The cited facts may state it in other words than the best ones do.
        again = prepared.reader.check(Statement(read.statement), every)
        stating |= {excerpt.fact for part in again.parts for excerpt in part}
        stance = "undetermined" if again.verdict == "undetermined" else stance
    for marker, found in cited.items():
        is_open = stance == "undetermined" and bool(found)
        supports = None if is_open else not stating.isdisjoint(found)
        yield stored.ClaimCitation(marker=marker, facts=found, supports=supports)
