"""One rule for a shorter context: chosen on half of the questions, and run on the others."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import TypedDict, cast

from graph_store.errors import KGExplainError
from graph_store.files import write_whole
from kg_explain.answers.recurrence import Recurrence
from kg_explain.audits.context_use import (
    Sent,
    TokenUse,
    choose_limits,
    sent_facts,
    token_use,
    within,
)
from kg_explain.audits.folder import AuditFolder
from kg_explain.document.explanation import Explanation
from kg_explain.generators.oracle import CHARACTERS_PER_TOKEN
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.restore import restore_query
from perturb.games.oracle import BudgetExhaustedError

_FILE = "context.json"
_MOST_READ, _MOST_TRIED, _FEWEST = 200, 20, 6
_TRIAL_CALLS = 2
_LEAST_SAVING = 0.1
_TOO_FEW = f"A rule needs {_FEWEST} questions whose minimal context is known."
_NO_CALLS = "Too few questions had calls left to try a rule. Raise --budget, or leave it out."
_NO_SAVING = "The needed facts are ranked too low for a cut to save a tenth of the tokens."


class Trial(TypedDict):
    """The rule on questions that had no part in choosing it. The control is an unchanged rerun."""

    questions: int
    calls: int
    tokens: int
    tokens_saved: int
    claims: int
    claims_kept: int
    claims_kept_by_control: int


class Rule(TypedDict):
    limits: dict[str, int]
    """For each kind of fact, how many of the first to keep."""
    chosen_on: int
    trial: Trial


class ContextCut(TypedDict):
    """What `summary.json` holds as `context`."""

    questions: int
    sent: int
    needed: int
    by: dict[str, list[TokenUse]]
    rule: Rule | None
    reason: str | None
    """Why there is no rule."""


def measure_context(explainer: Explainer, folder: AuditFolder) -> None:
    """Keep the figures and the rule in the folder. The same results are never tried twice."""
    if explainer.settings.depth in ("read", "quick"):
        return
    keys = islice(filter(folder.finished, folder.manifest().keys), _MOST_READ)
    found = {key: sent_facts(folder.explanation(key)) for key in keys}
    prompts = {key: prompt for key, prompt in found.items() if prompt}
    digest = hashlib.sha256(json.dumps(prompts).encode()).hexdigest()
    if _stored(folder).get("of") == digest:
        return
    facts = [fact for prompt in prompts.values() for fact in prompt]
    try:
        rule, reason = _rule(explainer, folder, prompts)
    except (KGExplainError, BudgetExhaustedError) as error:
        # The audit itself is finished, and running it again tries the rule again.
        rule, digest = None, ""
        reason = f"The rule could not be tried. {str(error) or 'The token cap was reached.'}"
    context = ContextCut(
        questions=len(prompts),
        sent=sum(fact.tokens for fact in facts),
        needed=sum(fact.tokens for fact in facts if fact.needed),
        by=token_use(list(prompts.values())),
        rule=rule,
        reason=reason,
    )
    stored = {"of": digest, "context": context if prompts else None}
    write_whole(folder.path / _FILE, json.dumps(stored))


def stored_context(folder: AuditFolder) -> ContextCut | None:
    """What `measure_context` found; None if it has not run, or no minimal context is known."""
    return cast(ContextCut | None, _stored(folder).get("context"))


def _stored(folder: AuditFolder) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder.path / _FILE).read_bytes()))
    return {}


def _rule(
    explainer: Explainer, folder: AuditFolder, prompts: dict[str, list[Sent]]
) -> tuple[Rule | None, str | None]:
    if len(prompts) < _FEWEST:
        return None, _TOO_FEW
    spare = (key for key in list(prompts)[1::2] if _has_calls_left(folder.explanation(key)))
    tried = list(islice(spare, _MOST_TRIED))
    if len(tried) < _FEWEST // 2:
        return None, _NO_CALLS
    chosen = [prompt for key, prompt in prompts.items() if key not in tried]
    limits = choose_limits(chosen)
    kept = sum(prompt[at].tokens for prompt in chosen for at in within(prompt, limits))
    if kept > (1 - _LEAST_SAVING) * sum(fact.tokens for prompt in chosen for fact in prompt):
        return None, _NO_SAVING
    total = Counter(dict.fromkeys(Trial.__annotations__, 0))
    for key in tried:
        total.update(_try(explainer, folder.explanation(key), within(prompts[key], limits)))
    return Rule(limits=limits, chosen_on=len(chosen), trial=cast(Trial, dict(total))), None


def _has_calls_left(e: Explanation) -> bool:
    return e.cost.calls + _TRIAL_CALLS <= e.setup.budget


def _try(explainer: Explainer, e: Explanation, kept: Sequence[int]) -> dict[str, int]:
    prepared = restore_query(explainer, e)
    oracle, contexts = prepared.oracle, [[prepared.facts[at] for at in kept], prepared.facts]
    replies = oracle.generate(contexts, fresh=not oracle.deterministic)
    if e.proof.search == "by_claim":
        made = Recurrence(prepared.reader, [claim.statement for claim in e.claims]).made
        back = [[bool(made(c.statement, r.text).made) for c in e.claims] for r in replies]
    else:
        back = [[prepared.same(e.answer, reply.text)] for reply in replies]
    # An answer that was cut short may have gone on to make a claim, so that claim is left out.
    judged = [
        pair
        for pair in zip(*back, strict=True)
        if all(is_made or reply.ended for is_made, reply in zip(pair, replies, strict=True))
    ]
    short, whole = (oracle.length(facts) // CHARACTERS_PER_TOKEN for facts in contexts)
    return {
        "questions": 1,
        "calls": len(replies),
        "tokens": whole,
        "tokens_saved": whole - short,
        "claims": len(judged),
        "claims_kept": sum(by_rule for by_rule, _ in judged),
        "claims_kept_by_control": sum(by_control for _, by_control in judged),
    }
