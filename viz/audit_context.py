"""What an audit says of the context that could be cut."""

from viz.cards import Card, Line, percent
from viz.wording import Document, counted

BREAKDOWNS = {"kind": "By kind", "source": "By source or tool", "rank": "By rank"}
_TOLERATED_LOSS = 0.05


def context_card(context: Document) -> Card:
    """The share of the evidence that was needed, the rule, and what its trial showed."""
    share = percent(context["needed"] / (context["sent"] or 1))
    use = Line(
        [
            f"{counted(context['questions'], 'answer')} needed about {context['needed']:,} of the "
            f"{context['sent']:,} tokens of evidence that were sent ({share})."
        ]
    )
    if (rule := context["rule"]) is None:
        return Card("No cut is proposed", lines=[use, Line([context["reason"]])])
    trial, limits = rule["trial"], _limits(rule["limits"])
    lost = trial["claims_kept_by_control"] - trial["claims_kept"]
    is_safe = trial["claims"] and lost <= _TOLERATED_LOSS * trial["claims"]
    saved = percent(trial["tokens_saved"] / (trial["tokens"] or 1))
    tried = (
        f"The rule was chosen on {counted(rule['chosen_on'], 'question')}, and run on "
        f"{trial['questions']} others. There it saved {saved} of the prompt's tokens, and kept "
        f"{trial['claims_kept']} of {counted(trial['claims'], 'claim')}. An unchanged rerun kept "
        f"{trial['claims_kept_by_control']}."
    )
    title = f"Send {limits}" if is_safe else f"Sending {limits} did not pass its trial"
    return Card(title, lines=[use, Line([tried], warns=not is_safe)])


def _limits(limits: Document) -> str:
    *others, last = (
        f"no {kind}s" if not most else f"the first {counted(most, kind).removeprefix('1 ')}"
        for kind, most in sorted(limits.items(), key=lambda limit: -limit[1])
    )
    return f"{', '.join(others)} and {last}" if others else last
