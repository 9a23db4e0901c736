"""Which facts support each claim, or a chosen span, of the answer."""

from collections.abc import Sequence

import numpy as np

from graph_store.errors import InputError
from graph_store.names import mentions
from kg_explain.document.claims import Claim
from kg_explain.document.fields import ExplanationFields
from kg_explain.document.proof import Span
from kg_explain.document.record import LedgerEntry
from perturb.estimators.claim_influence import tokens_within
from perturb.estimators.used import used_units

# A fact must move a span this much to count: in nats, or in how often the span is stated.
_LEAST_EFFECT = 0.25
_LASSO_ALPHA = 0.01


def find_span(answer: str, text: str) -> tuple[int, int]:
    """Where the answer holds these words."""
    start = answer.find(text)
    if start < 0:
        start = answer.lower().find(text.lower())
    if start < 0 or not text.strip():
        raise InputError(f"The answer does not contain {text!r}. Choose words from: {answer}")
    return start, start + len(text)


def claim_span(claim: Claim) -> Span:
    """A claim as a span: the facts that it rests on, which one from memory has none of."""
    is_stated = claim.verdict in ("grounded", "supported")
    facts = sorted({*claim.facts, *claim.linking}) if is_stated else []
    return Span(
        text=claim.text,
        start=claim.start,
        end=claim.end,
        facts=None if claim.verdict == "undetermined" else facts,
        status="exact" if claim.verdict in ("grounded", "memory") else "estimated",
    )


def chosen_span(answer: str, claims: Sequence[Claim], words: str) -> Span:
    """The facts behind some words: those of the claims in which they stand."""
    start, end = find_span(answer, words)
    text = answer[start:end]
    spans = [claim_span(claim) for claim in claims if claim.start < end and start < claim.end]
    known = [span.facts for span in spans if span.facts is not None]
    facts = sorted({fact for found in known for fact in found}) if known or not spans else None
    is_exact = bool(spans) and all(span.status == "exact" for span in spans)
    return Span(
        text=text, start=start, end=end, facts=facts, status="exact" if is_exact else "estimated"
    )


def saved_support(explanation: ExplanationFields, words: str) -> Span:
    """The facts behind a span: by a sparse fit to the saved token scores, or else by its claims."""
    answer, ledger, fact_count = explanation.answer, explanation.ledger, len(explanation.evidence)
    start, end = find_span(answer, words)
    for span in explanation.spans:
        if (span.start, span.end) == (start, end) and span.facts is not None:
            return span
    text = answer[start:end]
    entries = [e for e in ledger.entries if e.facts == sorted(set(e.facts) & {*range(fact_count)})]
    scored = [entry for entry in entries if entry.token_log_probs]
    if ledger.answer_tokens and len(scored) > 2:
        tokens = tokens_within(ledger.answer_tokens, answer, start, end)
        rows = [(e, sum((e.token_log_probs or [])[token] for token in tokens)) for e in scored]
    elif explanation.proof.search != "whole_answer" or explanation.claims[1:]:
        return chosen_span(answer, explanation.claims, words)
    else:
        rows = [(e, float(mentions(e.answers[0], text))) for e in entries if e.answers]
    if len(rows) < 3 or not fact_count:
        return Span(text=text, start=start, end=end, facts=None, status="cut_short")
    from sklearn.linear_model import Lasso

    masks = np.array([_mask(entry, fact_count) for entry, _ in rows])
    fit = Lasso(alpha=_LASSO_ALPHA, max_iter=10_000).fit(masks, [value for _, value in rows])
    # Twice the number of facts keeps the test of "used" meaningful when there are only a few.
    leading = used_units([*fit.coef_, *[0.0] * fact_count])[:fact_count]
    order = np.argsort(-fit.coef_, kind="stable")
    strong = [int(i) for i in order if leading[i] and fit.coef_[i] >= _LEAST_EFFECT]
    return Span(text=text, start=start, end=end, facts=strong, status="estimated")


def _mask(entry: LedgerEntry, fact_count: int) -> list[float]:
    kept = set(entry.facts)
    return [float(index in kept) for index in range(fact_count)]
