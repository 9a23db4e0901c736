"""Which facts support each sentence, or a chosen span, of the answer."""

from collections.abc import Sequence

import numpy as np

from graph_store.errors import InputError
from kg_explain.alignment import used_units
from kg_explain.answers.gist import GistReader
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.document.explanation import Explanation
from kg_explain.document.proof import Span
from kg_explain.document.record import LedgerEntry
from perturb.game import Context, Game
from perturb.oracle import BudgetExhaustedError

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


def spans_to_explain(answer: str, chosen: str | None) -> list[tuple[int, int]]:
    """The chosen span, else each sentence of an answer that has several."""
    if chosen is not None:
        return [find_span(answer, chosen)]
    bounds = sentence_bounds(answer)
    return bounds if len(bounds) > 1 else []


def search_support(game: Game, gists: GistReader, start: int, end: int) -> Span:
    """A 1-minimal set of facts from which the generator still states the span."""
    text = game.answer[start:end]

    def stated(context: Context) -> bool:
        return gists.states(game.answers([context])[0], text)

    try:
        kept = () if stated(()) else _smallest_known(game, gists, text)
        size = max(len(kept) // 2, 1)
        while kept:
            trials = (kept[:at] + kept[at + size :] for at in range(0, len(kept), size))
            smaller = next(filter(stated, trials), None)
            if smaller is None and size == 1:
                break
            kept = kept if smaller is None else smaller
            size = max(size // 2 if smaller is None else min(size, len(kept) // 2), 1)
    except BudgetExhaustedError:
        return Span(text=text, start=start, end=end, facts=None, status="cut_short")
    return Span(text=text, start=start, end=end, facts=list(kept), status="exact")


def _smallest_known(game: Game, gists: GistReader, text: str) -> Context:
    generated = [context for context, known in game.ledger.items() if known.answers]
    stating = (c for c in sorted(generated, key=len) if gists.states(game.answers([c])[0], text))
    return next(stating, game.full)


def saved_support(explanation: Explanation, words: str) -> Span:
    """The facts behind a span: as the run confirmed them, or else by a sparse fit to its ledger."""
    from sklearn.linear_model import Lasso

    answer, ledger, fact_count = explanation.answer, explanation.ledger, len(explanation.evidence)
    start, end = find_span(answer, words)
    for span in explanation.spans:
        if (span.start, span.end) == (start, end) and span.facts is not None:
            return span
    text = answer[start:end]
    facts = [evidence.to_fact() for evidence in explanation.evidence]
    gists = GistReader(explanation.question, facts, [e.id for e in explanation.question_entities])
    entries = [e for e in ledger.entries if e.facts == sorted(set(e.facts) & {*range(fact_count)})]
    scored = [entry for entry in entries if entry.token_log_probs]
    if ledger.answer_tokens and len(scored) > 2:
        tokens = _tokens_within(ledger.answer_tokens, answer, start, end)
        rows = [(e, sum((e.token_log_probs or [])[token] for token in tokens)) for e in scored]
    else:
        rows = [(e, float(gists.states(e.answers[0], text))) for e in entries if e.answers]
    if len(rows) < 3 or not fact_count:
        return Span(text=text, start=start, end=end, facts=None, status="cut_short")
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


def _tokens_within(tokens: Sequence[str], answer: str, start: int, end: int) -> list[int]:
    at = -max("".join(tokens).find(answer), 0)
    within = []
    for index, token in enumerate(tokens):
        if at < end and at + max(len(token), 1) > start:
            within.append(index)
        at += len(token)
    return within
