"""What is wrong with the queries that fetched a claim's evidence."""

import re
from collections.abc import Collection, Iterator, Sequence

from graph_store.facts import make_passage
from kg_explain.answers.findings import Statement
from kg_explain.answers.quantities import quantities
from kg_explain.answers.reader import Reader
from kg_explain.answers.text import keys
from kg_explain.document.claims import Claim
from kg_explain.provenance.flaws import Flaw
from kg_explain.provenance.passages import is_chat
from kg_explain.traces.steps import LoggedStep

_LIMIT = re.compile(r"""(?i)(?:\b|\\n)limit["']?\s*[:=]?\s*(\d{1,9})\b""")
_QUERIES_FIT = Statement(
    "The queries that the agent ran look for what the question asks about, or for steps towards it."
)


def empty_steps(steps: Sequence[LoggedStep], claim: Claim | None) -> list[int]:
    """The empty results that a claim, or else a refusal, rests on.

    A claim that has facts rests on none. Nor does one after a later query has found rows.
    """
    tools = [at for at, step in enumerate(steps) if step.kind == "tool"]
    last_full = max((at for at in tools if steps[at].rows), default=-1)
    if claim is None:
        return [at for at in tools if not steps[at].rows]
    is_open = not claim.facts and (claim.main or last_full < 0)
    return [at for at in tools if at > last_full] if is_open else []


def empty_results(steps: Sequence[LoggedStep], claim: Claim | None) -> Iterator[Flaw]:
    """A name that is spelt otherwise in the graph gives no rows, just as a missing fact does."""
    for at in empty_steps(steps, claim):
        text = (
            f"Step {at + 1} ({steps[at].name}) returned nothing. "
            "The graph may lack the fact, or the query may have missed it."
        )
        yield Flaw("empty_result", text, stage="retrieval", query=steps[at].query or None)


def row_limits(
    steps: Sequence[LoggedStep], claim: Claim, fact_ids: Collection[str], question: str
) -> Iterator[Flaw]:
    """`fact_ids` are those that the claim rests on. A limit that the question sets is no fault."""
    said, asked = ({n.value for n in quantities(text)} for text in (claim.statement, question))
    for number, step in enumerate(steps, 1):
        count, limits = len(step.rows), _LIMIT.findall(step.query)
        if count < 2 or count in asked or [*map(int, limits[-1:])] != [count]:
            continue
        has_all_rows = all(row in fact_ids for row in step.rows)
        is_about_all = count in said or "all" in keys(claim.statement) or claim.basis == "computed"
        if (has_all_rows and is_about_all) or (not fact_ids and count in said):
            text = (
                f"Step {number} ({step.name}) returned {count} rows, which is its limit. "
                "The graph may hold more than this claim counts."
            )
            yield Flaw("row_limit", text, stage="retrieval", query=step.query)


def query_mismatches(reader: Reader, steps: Sequence[LoggedStep]) -> Iterator[Flaw]:
    """One request for all the queries. The local checker cannot read a query."""
    run = [(n, s) for n, s in enumerate(steps, 1) if s.kind == "tool" and s.query and s.rows]
    if not run or not is_chat(reader):
        return
    evidence = [make_passage(f"The agent ran {step.name}: {step.query}") for _, step in run]
    (finding,) = reader.against(evidence, [_QUERIES_FIT])
    for number, step in (run[at] for at in finding.facts if finding.verdict == "contradicted"):
        text = f"The checker judges that step {number} ({step.name}) does not ask the question."
        yield Flaw("query_mismatch", text, stage="retrieval", query=step.query)
