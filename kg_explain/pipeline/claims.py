"""Claims as the document holds them, and the verdict that they give the whole answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kg_explain.answers.citations import cited_facts
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.reading import Support
from kg_explain.answers.sourcing import ReadClaim, read_short, read_statement, source_of
from kg_explain.document import claims as stored
from kg_explain.document.evidence import Source
from kg_explain.document.proof import Verdict
from kg_explain.pipeline.claim_tests import Tested
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.proofs.proof import Proof

_AS_READ = {
    "supported": "The evidence states it. Whether the model needs those facts was not tested.",
    "unsupported": "No fact was found that states it.",
    "contradicted": "The evidence states otherwise.",
    "undetermined": "It could not be told whether the evidence states it.",
}


def stored_claim(
    prepared: PreparedQuery, answer: str, read: ReadClaim, tested: Tested
) -> stored.Claim:
    """One claim, with what reading and testing found."""
    support = read.support
    shown = [e for part in support.parts for e in part] or support.contradicting
    quotes = {excerpt.fact: excerpt.quote for excerpt in reversed(shown)}
    facts = list(dict.fromkeys(excerpt.fact for excerpt in shown))
    return stored.Claim(
        text=answer[read.text.start : read.text.end],
        start=read.text.start,
        end=read.text.end,
        statement=read.statement,
        main=read.main,
        verdict=tested.verdict or support.stance,
        reason=tested.reason or _AS_READ[support.stance],
        facts=facts,
        quotes=[quotes[fact] for fact in facts],
        excerpts=list(_excerpts(prepared, support)),
        path=_path(prepared, [part[0].fact for part in support.parts]),
        linking=list(tested.linking),
        citations=list(_citations(prepared, read, facts)),
        test=tested.test,
        triggered_by=list(tested.triggered_by),
    )


def proved(
    prepared: PreparedQuery, answer: str, read: ReadClaim, proof: Proof
) -> tuple[ReadClaim, Tested]:
    """The one claim of a short answer, in the light of the answer's proof."""
    if proof.verdict == "grounded":
        hops = (test.fact for test in proof.hop_tests)
        facts = {*(proof.sufficient or ()), *(proof.linking or ()), *hops}
        support = read_short(prepared.query, answer, facts)
        adds_details = len(prepared.query.values(read.statement)) > 1 and not prepared.query.bare(
            answer
        )
        if support.stance != "supported" and not adds_details:
            wanted = prepared.query.index.terms_of(read.statement)
            nearest = {e.fact: e for e in reversed(prepared.query.index.ranked(wanted, facts))}
            support = Support("supported", tuple((nearest[fact],) for fact in sorted(nearest)))
        if support.parts:
            return replace(read, support=support), Tested("grounded", proof.reason)
    if read.support.stance != "supported":
        return read, Tested()
    verdict: stored.ClaimVerdict = "memory" if proof.verdict == "memory" else "supported"
    return read, Tested(verdict, f"The evidence states it. {proof.reason}")


def verdict_of(claims: Sequence[stored.Claim]) -> tuple[Verdict, str]:
    """The verdict of an answer that does not refuse, from those of its claims, and why."""
    count, total = Counter(claim.verdict for claim in claims), len(claims)
    flagged = count["unsupported"] + count["contradicted"]
    if total == 1:
        return "unsupported" if claims[0].verdict == "contradicted" else claims[0].verdict, claims[
            0
        ].reason
    if flagged:
        return "unsupported", f"The evidence does not state {flagged} of the {total} claims."
    if count["grounded"]:
        needed = f"{count['grounded']} of the {total} claims"
        return "grounded", f"The model was seen to need the evidence for {needed}."
    if count["memory"] == total:
        return "memory", "The model makes every claim without the facts that state it."
    if count["undetermined"] == total:
        return "undetermined", "It could not be told whether the evidence states any claim."
    stated = total - count["undetermined"]
    return "supported", f"The evidence states {stated} of the {total} claims."


def _excerpts(prepared: PreparedQuery, support: Support) -> Iterator[stored.Excerpt]:
    def record(excerpt: Excerpt, stance: str, part: int = 0, *, follow: bool) -> stored.Excerpt:
        source = source_of(prepared.query, excerpt, follow=follow)
        return stored.Excerpt.model_validate(
            {
                "fact": excerpt.fact,
                "text": excerpt.text,
                "stance": stance,
                "part": part,
                "source": source and Source.model_validate(source, from_attributes=True),
            }
        )

    for number, part in enumerate(support.parts):
        yield from (record(e, "states", number, follow=e is part[0]) for e in part)
    yield from (record(e, "contradicts", follow=True) for e in support.contradicting)
    yield from (record(e, "nearest", follow=False) for e in support.nearest)


def _path(prepared: PreparedQuery, facts: Sequence[int]) -> list[int]:
    """The edges in walking order, if they form one chain that passes through an entity."""
    edges = {
        i: prepared.facts[i] for i in facts if prepared.facts[i].kind in ("relation", "literal")
    }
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
    prepared: PreparedQuery, read: ReadClaim, facts: Sequence[int]
) -> Iterator[stored.ClaimCitation]:
    cited = cited_facts(read.text.cited, prepared.facts, prepared.references)
    stance, every = read.support.stance, {fact for found in cited.values() for fact in found}
    stating = set(facts) if stance == "supported" else set()
    if stating and every and stating.isdisjoint(every) and not prepared.query.bare(read.text.cited):
        # The cited facts may state it in other words than the best ones do.
        again = read_statement(prepared.query, read.statement, among=every)
        stating |= {excerpt.fact for part in again.parts for excerpt in part}
        stance = "undetermined" if again.stance == "undetermined" else stance
    for marker, found in cited.items():
        is_open = stance == "undetermined" and bool(found)
        supports = None if is_open else not stating.isdisjoint(found)
        yield stored.ClaimCitation(marker=marker, facts=found, supports=supports)
