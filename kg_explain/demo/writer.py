"""The scripted writer of the demo's long answer. Like a real model, it errs."""

from collections.abc import Sequence

from graph_store.facts import Fact

_COMPANY = "Skarvik Ferries"
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six")
_FROM_PASSAGES = {
    "takes 45 minutes": "The crossing to Ulsey takes 45 minutes.",
    "410,000 passengers": "In 2023 it carried 410,000 passengers.",
}


def scripted_writer(question: str, facts: Sequence[Fact]) -> str:
    """Writes what its facts say, but counts one ship too many."""

    def values(subject: str, relation: str) -> list[str]:
        return [f.object for f in facts if (f.subject, f.predicate) == (subject, relation)]

    owners, ships = values(_COMPANY, "owned by"), values(_COMPANY, "operates")
    about = [f"{_COMPANY} is owned by {owner}." for owner in owners]
    for seat in (seat for owner in owners for seat in values(owner, "headquartered in")):
        about.append(f"Its owner is headquartered in {seat}.")
    fleet = [f"{_COMPANY} operates {_NUMBERS[len(ships) + 1]} ships."] if ships else []
    fleet += [f"The MF Tern was built by {yard}." for yard in values("MF Tern", "built by")]
    fleet += [said for cue, said in _FROM_PASSAGES.items() if any(cue in f.text for f in facts)]
    if not fleet:
        return " ".join(about) or "I do not know."
    items = "\n".join(f"- {item}" for item in fleet)
    return f"## {_COMPANY}\n\n{' '.join(about)}\n\n### Fleet and service\n\n{items}"


scripted_writer.deterministic = True  # type: ignore[attr-defined]
