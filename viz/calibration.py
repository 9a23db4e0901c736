"""How often the checker agrees with a user's labels, in the terminal."""

from collections.abc import Iterator

from rich.console import Group

from viz.cards import Card, Line, percent
from viz.terminal_cards import card_lines
from viz.wording import Document, counted, quoted

_RATES = {
    "false_passed": "False statements that it passed",
    "true_flagged": "True statements that it flagged",
    "undecided": "Statements that it left undecided",
    "agreement": "Statements on which it agrees with you",
}
_SHOWN = 20


def calibration_view(found: Document) -> Group:
    """Both kinds of error, then each disagreement."""
    return Group(*(text for card in _cards(found) for text in (*card_lines(card), "")))


def _cards(found: Document) -> Iterator[Card]:
    rates = [Line([f"{words}: {_rate(found[name])}"]) for name, words in _RATES.items()]
    status = f"{counted(found['answers'], 'answer')}; 95% intervals"
    yield Card(f"{found['checker'] or 'The checker'} against your labels", status, rates)
    for each in found["disagreements"][:_SHOWN]:
        title = (
            "You say true, and it was flagged" if each["label"] else "You say false, and it passed"
        )
        lines = [Line([quoted(each["words"], 300)], note=each["reason"])]
        lines += [Line(note=f"Evidence: {quoted(text, 200)}") for text in each["quotes"]]
        yield Card(title, each["place"], lines)
    if (more := len(found["disagreements"]) - _SHOWN) > 0:
        yield Card(f"{counted(more, 'more disagreement')}. Save them all with --json.")


def _rate(figure: Document) -> str:
    if not figure["n"]:
        return "not known, since none is labelled"
    low, high = percent(figure["low"]), percent(figure["high"])
    return f"{figure['count']} of {figure['n']}, {percent(figure['value'])} ({low} to {high})"
