"""The deep analyses in words: proofs, counterfactuals, rules, interactions and conflicts."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from viz import deep_changes
from viz.cards import NOUNS, Card, Line, Said, capped, fact_items, more, percent, these, unit_items
from viz.wording import MINIMALITY, Document, counted, number

_MOST_LINES = 4
_MOST_LETTERS = 12
_LONGEST_FORMULA = 120
_READINGS = {
    "complements": "These work together, as the hops of one chain do.",
    "substitutes": "These stand in for each other, as duplicates do.",
}
_TESTS = {"is": "is", "contains": "contains", "pattern": "matches", "callable": "passes the test"}


def cards(document: Document) -> list[Card]:
    """A card for each analysis that the document holds, in reading order."""
    return [_card(document, name) for name in _TELLERS if document.get(name)]


def _card(document: Document, name: str) -> Card:
    if name not in document["analysed_claims"]:
        return _TELLERS[name](document, document[name])
    claim = document["claims"][document["analysed_claims"][name]]["statement"]
    card = _TELLERS[name]({**document, "answer": claim}, document[name])
    return replace(card, lines=[Line(["For the claim ", Said(claim)]), *card.lines])


def not_run(document: Document) -> dict[str, list[str]]:
    """At depth deep, the analyses that gave nothing, by the reason."""
    reasons: dict[str, list[str]] = {}
    for name in _TELLERS if document["setup"]["depth"] == "deep" else ():
        if not document.get(name) and name in document["unknown"] and name != "repair":
            reasons.setdefault(document["unknown"][name], []).append(name)
    return reasons


def _proofs(document: Document, section: Document) -> Card:
    level, proofs, legend = section["unit"], section["alternatives"], section["legend"]
    lines, formula = [], section["formula"]
    if formula is None:
        noun = NOUNS[level]
        lines.append(Line([f"No {noun} is needed." if proofs else "No proof was found."]))
    else:
        letters = {(unit["id"], *unit["facts"]): letter for letter, unit in legend.items()}

        def spelt(chosen: Document) -> str:
            names = (letters.get((u["id"], *u["facts"]), "?") for u in chosen["units"])
            return " and ".join(sorted(names))

        if len(formula) > _LONGEST_FORMULA:
            shown = (f"({spelt(proof)})" for proof in proofs[:_MOST_LINES])
            formula = " or ".join([*shown, "…"] if len(proofs) > _MOST_LINES else shown)
        items = [i for key, u in legend.items() for i in unit_items(document, level, [u], key)]
        ways = f"{counted(len(proofs), 'way')} to the answer, where:"
        lines.append(Line([ways], capped(items, _MOST_LETTERS)))
        breaks = "it" if len(proofs) == 1 else "them all"
        lines += [
            Line(
                [f"Removing {spelt(cut)} breaks {breaks}, and gives ", Said(cut["answer"]), "."],
                facts=cut["facts"],
            )
            for cut in section["cuts"][:_MOST_LINES]
        ]
        lines += more(len(section["cuts"]), _MOST_LINES, "cut")
    status = "exact" if section["exact"] else "may be incomplete"
    return Card("proofs", "Every proof", status, lines, section["unexplored"], formula)


def _counterfactuals(document: Document, section: Document) -> Card:
    parts = (section["top_down"], section["bottom_up"])
    lines = [
        _counterfactual(document, section, part, verb)
        for part, verb in zip(parts, ("Remove", "Keep only"), strict=True)
    ]
    status = "exact" if all(part["exact"] for part in parts) else "cut short"
    return Card("counterfactuals", "The smallest changes", status, lines)


def _counterfactual(document: Document, section: Document, part: Document, verb: str) -> Line:
    level, target, found = section["unit"], section["target"], part["found"]
    removing, noun = verb == "Remove", NOUNS[level]
    if found is None:
        what = f"No {'removal' if removing else 'kept set'} of {noun}s"
        what += " gives " if part["exact"] else " was found that gives "
        aim = "another answer" if removing else "another answer than none does"
        return Line([what, aim if target is None else Said(target), "."], note=part["unexplored"])
    if not found["units"]:
        start = "As it stands" if removing else f"With no {noun}s"
        return Line([f"{start}, the answer is already ", Said(found["answer"]), "."])
    count = len(found["units"])
    becomes = "becomes" if removing else "is"
    words: list[str | Said] = [
        f"{verb} {these(count, level)} and the answer {becomes} ",
        Said(found["answer"]),
    ]
    bare = document["proof"]["answer_without_facts"]
    if not removing and target is None and bare is not None and level == "edge":
        words += [", rather than ", Said(bare), " with none"]
    note = part["unexplored"] or (MINIMALITY["minimum"] if count > 1 else None)
    return Line([*words, "."], capped(unit_items(document, level, found["units"])), note)


def _rules(document: Document, section: Document) -> Card:
    lines = [
        line for kind in ("retention", "omission") for line in _rule_lines(document, section, kind)
    ]
    status = "exact" if section["exact"] else "sampled"
    return Card("rules", "Rules", status, lines, section["unexplored"])


def _rule_lines(document: Document, section: Document, kind: str) -> Iterator[Line]:
    level, rules, test = section["unit"], section[kind], section["predicate"]
    holds: list[str | Said] = [
        "stays " if kind == "retention" else "is not ",
        Said(document["answer"]),
    ]
    if test["kind"] != "same":
        holds = [f"{_TESTS[test['kind']]} ", Said(test["text"])]
    if not rules:
        verb = "keeping" if kind == "retention" else "removing"
        known = "ensures" if section["exact"] else "was shown to ensure"
        yield Line([f"No way of {verb} {NOUNS[level]}s {known} that the answer ", *holds, "."])
    word = "with" if kind == "retention" else "without"
    for shown, rule in enumerate(rules[:_MOST_LINES]):
        chosen = f"{word} {these(len(rule['units']), level)}"
        start = f"{chosen.capitalize()}, whatever else" if rule["units"] else "Whatever"
        words = [f"So too {chosen}."] if shown else [f"{start} is kept, the answer ", *holds, "."]
        note = None if section["exact"] else "Every case was run."
        if not rule["exact"]:
            note = (
                f"Held in {counted(rule['samples'], 'random case')}. With 95% confidence it fails "
                f"in fewer than {percent(rule['bound'])} of all."
            )
        yield Line(words, capped(unit_items(document, level, rule["units"])), note)
    yield from more(len(rules), _MOST_LINES, f"{kind} rule")


def _interactions(document: Document, section: Document) -> Card:
    notable = [pair for pair in section["pairs"] if pair["reading"] in _READINGS]
    lines = [
        Line(
            [_READINGS[pair["reading"]]],
            unit_items(document, section["unit"], pair["units"]),
            f"Interaction {number(pair['value'], signed=True)}"
            + (f" ±{number(pair['error'])}" if pair["error"] else ""),
        )
        for pair in notable[: _MOST_LINES - 1]
    ]
    lines += more(len(notable), _MOST_LINES - 1, "such pair")
    lines = lines or [Line(["No pair was shown to do more, or less, together than apart."])]
    status = "exact" if section["exact"] else "estimated"
    return Card("interactions", "Chains and duplicates", status, lines, section["unexplored"])


def _conflicts(document: Document, section: Document) -> Card:
    lines = []
    for conflict in section["found"][:_MOST_LINES]:
        for side in conflict["sides"]:
            fate = (
                "This won. Without its rivals" if side["won"] else "This lost. Without its rivals"
            )
            items = capped(fact_items(document, side["facts"]))
            if (level := section["unit"]) != "edge":
                items = [*capped(unit_items(document, level, side["units"], level), 3), *items]
            lines.append(Line([f"{fate}, the answer is ", Said(side["answer"]), "."], items))
        effect = "Order decides" if conflict["order_decides"] else "Order does not decide"
        traded = Said(conflict["traded"]["answer"])
        lines.append(Line([f"{effect}: in each other's place they give ", traded, "."]))
    status = "exact" if section["exact"] else "cut short"
    none = "No facts near the answer conflict." if section["exact"] else "No conflict was found."
    return Card("conflicts", "Conflicts", status, lines or [Line([none])], section["unexplored"])


_TELLERS: dict[str, Callable[[Document, Document], Card]] = {
    "repair": deep_changes.repair,
    "proofs": _proofs,
    "counterfactuals": _counterfactuals,
    "rules": _rules,
    "interactions": _interactions,
    "conflicts": _conflicts,
    "distribution": deep_changes.distribution,
    "orders": deep_changes.orders,
    "edits": deep_changes.edits,
    "system": deep_changes.system,
    "centrality": deep_changes.centrality,
}
