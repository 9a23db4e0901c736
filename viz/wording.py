"""The words and numbers that the terminal and the page share."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from markdown_it import MarkdownIt

Document = Mapping[str, Any]
"""A saved explanation, or any part of one, as plain JSON."""

ROLES = {
    "aligned": "ranked high and used",
    "under-ranked": "used, but ranked low",
    "wasted": "ranked high, not used",
    "unused": "ranked low, not used",
}
LEVELS = {
    "edge": "edges",
    "node": "nodes",
    "path": "paths",
    "relation": "relations",
    "source": "sources",
}
STATUSES = {"exact": "exact", "estimated": "estimated", "cut_short": "cut short"}
MINIMALITY = {
    "minimum": "No smaller set has this effect.",
    "1-minimal": "Each one of them is needed.",
    "cut_short": "The search stopped early, so fewer may have the same effect.",
}
VALUES = {
    "log_probability": "the answer's log-probability",
    "similarity": "similarity to the original answer",
    "claims": "the share of the answer's claims that are made",
}
TONES = {
    "grounded": "green",
    "supported": "blue",
    "memory": "purple",
    "shortcut": "orange",
    "unsupported": "orange",
    "contradicted": "red",
    "unstable": "red",
    "abstained": "grey",
    "undetermined": "grey",
}
"""The colour of each verdict, of an answer or of a claim."""
# Some chat templates open the block in the prompt, and a length limit may leave it open.
_REASONING = re.compile(
    r"<(think|thinking|reasoning)>(?P<whole>(?:(?!<\1>).)*?)</\1>"
    r"|\A\s*<think>(?P<open>(?!.*</think>).*)|\A(?P<closed>(?:(?!<think>).)*?)</think>",
    re.DOTALL | re.IGNORECASE,
)
# With no `reference` rule, a line such as "[1]: report.pdf" stays in sight. With no `text_join`,
# an escape or an entity keeps the characters that it was written in.
MARKDOWN = MarkdownIt("js-default", {"html": False}).disable(["reference", "text_join"])
_FIELDS = {
    "minimal_context": "the minimal context",
    "sufficient": "the facts that are enough",
    "linking": "the facts that link them to the question",
    "necessary": "the facts whose removal changes the answer",
    "evidence.influence": "each fact's influence",
    "evidence.reliance": "each fact's reliance",
    "evidence.relevance": "the retriever's scores",
    "attribution": "the words behind the retriever's scores",
    "claims": "the answer's claims",
    "claims.basis": "how the facts support each claim",
    "asides": "the words that are not claims",
    "cost.input_tokens": "input tokens",
    "cost.output_tokens": "output tokens",
    "repair": "a repair of the answer",
    "system": "what a new retrieval would do",
}
_POOR_FIT = 0.5
_SCORE_WARNINGS = {
    "memory": "The answer is from memory, so the scores show only how the facts move the "
    "model's confidence, not where the answer came from.",
    "abstained": "The scores show which facts lead the model to give no answer.",
    "unstable": "The answer does not repeat, so the scores may be noise.",
}


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """A figure, with a dash for unknown and never a negative zero."""
    if value is None:
        return "–"
    rounded = round(value, digits) or 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Such as "1 fact" or "1,200 tokens"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def sentence(text: str) -> str:
    """A reason or a note, ending in a full stop."""
    text = text.strip()
    return text if text.rstrip("\"'”)").endswith((".", "!", "?", "…")) else text + "."


def reasoning_blocks(
    answer: str, claims: Sequence[Document] = ()
) -> Iterator[tuple[int, int, str]]:
    """The start, end and words of each reasoning block. One that holds a claim is none."""
    for block in _REASONING.finditer(answer):
        if not any(c["start"] < block.end() and block.start() < c["end"] for c in claims):
            yield *block.span(), block["whole"] or block["open"] or block["closed"] or ""


def spoken(answer: str) -> str:
    """An answer without the reasoning that it opens with, unless that is all of it."""
    start, end, _ = next(reasoning_blocks(answer), (0, 0, ""))
    return (answer if answer[:start].strip() else answer[end:]).strip() or answer.strip()


def opening(answer: str, length: int = 160) -> str:
    """How an answer begins, on one line, and marked where it is cut."""
    return shorten(plain(answer), length)


def plain(answer: str) -> str:
    """An answer on one line, without its reasoning or its Markdown.

    >>> plain("## Cast\\n- **Marley**, of *A Christmas Carol*\\n- Fred"), plain("1984. 2*3*4 __x__")
    ('Cast · Marley, of A Christmas Carol · Fred', '1984. 2*3*4 __x__')
    """
    said, lines = spoken(answer), []
    # One line that looks like a list or a heading is more likely a year or a rank.
    blocks = MARKDOWN.parse(said) if "\n" in said else MARKDOWN.parseInline(said)
    for block in blocks:
        line, is_literal = "" if block.children else block.content, False
        for token in block.children or ():
            if token.type == "em_open":
                is_literal = line[-1:].isalnum()
            is_kept = (token.tag == "em" and is_literal) or token.markup.startswith("_")
            if is_kept or token.type == "text_special":
                line += token.markup
            else:
                line += " " if token.tag == "br" else token.content
        lines += [" ".join(line.split())] if line.strip() else []
    ended = (line if line.endswith((".", "!", "?", ":")) else f"{line} ·" for line in lines[:-1])
    return " ".join([*ended, *lines[-1:]]) or said


def prose(text: str) -> str:
    """A fact's text for reading. LightRAG writes each as a JSON line, whose longest value it is."""
    if text.startswith('{"'):
        try:
            values = [value for value in json.loads(text).values() if isinstance(value, str)]
        except (ValueError, RecursionError):
            values = []
        text = max(values, key=len, default=text)
    return text.replace("<SEP>", " ")


def fact_line(fact: Document, length: int = 120, quote: str | None = None) -> str:
    """A fact on one line. Long text is shortened, or gives way to the `quote` from it."""
    if fact["kind"] == "passage":
        return f"“{shorten(quote or prose(fact['object']), length)}”"
    value = (quote or prose(fact["object"])) if fact["kind"] == "description" else fact["object"]
    subject, predicate = shorten(fact["subject"], length), shorten(fact["predicate"], length)
    return f"{subject} --{predicate}--> {shorten(value, length)}"


def words_in(text: str) -> frozenset[str]:
    """A text's words, without case."""
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))


def adds_to_edge(fact: Document, quote: str | None) -> bool:
    """Whether words quoted from an edge say more than its three labels do."""
    if not quote or fact["kind"] in ("passage", "description"):
        return False
    labels = " ".join(fact[part] for part in ("subject", "predicate", "object"))
    return len(words_in(quote) - words_in(labels)) > 2


def short_name(name: str, length: int) -> str:
    """A source's name. A long path keeps its end."""
    return shorten(name[::-1], length)[::-1] if "/" in name else shorten(name, length)


def source_line(fact: Document, length: int = 60, first: Document | None = None) -> str:
    """A fact's first source document, and how many more it has."""
    names = list(dict.fromkeys(s["document"] for s in (first, *fact["sources"]) if s))
    if not names:
        return "–"
    return short_name(names[0], length) + (f" +{len(names) - 1}" if len(names) > 1 else "")


def why_unknown(document: Document, name: str) -> str:
    """Why the field of this dotted name is null: its own reason, or else its parent's."""
    reasons = document["unknown"]
    while name and name not in reasons:
        name = name.rpartition(".")[0]
    return sentence(reasons.get(name, "no reason was recorded"))


def unknown_by_reason(document: Document) -> dict[str, list[str]]:
    """What is not known, in words, with all that has one reason together."""
    found: dict[str, list[str]] = {}
    for key, reason in document["unknown"].items():
        part, _, detail = key.partition(".")
        level = f"scores of {LEVELS[detail]}" if part == "levels" and detail in LEVELS else None
        name = level or _FIELDS.get(key) or f"the analysis of {part}"
        found.setdefault(sentence(reason), []).append(name)
    return {reason: list(dict.fromkeys(names)) for reason, names in found.items()}


def why_no_warg(document: Document, level: str) -> str:
    """Why a level has no alignment."""
    reason = document["alignment"][level]["reason"]
    return sentence(reason) if reason else why_unknown(document, f"alignment.{level}.warg")


def score_warning(document: Document) -> str | None:
    """What must be said before any score, for verdicts that change what scores mean."""
    return _SCORE_WARNINGS.get(document["verdict"])


def level_status(scores: Document) -> str:
    """How far a level's figures can be trusted."""
    own = scores["reliance_status"] if measure(scores["units"]) == "reliance" else None
    status = STATUSES[own or scores["status"]]
    if scores["method"] == "claims" and scores["from_edge_fit"]:
        return f"{status}, derived from what the claims need"
    return f"{status}, from the fit to the edges" if scores["from_edge_fit"] else status


def fit_warning(scores: Document) -> str | None:
    """What to say when estimates rest on a fit that predicts badly."""
    if scores["status"] == "exact" or scores["quality"] is None or scores["quality"] >= _POOR_FIT:
        return None
    return "The fit behind these estimates is poor, so read them as rough. More budget may help."


def roles(document: Document, level: str) -> list[str | None]:
    """The role of each unit. Where alignment is undefined, roles mean nothing."""
    scores, defined = document["levels"][level], document["alignment"][level]["warg"] is not None
    return [unit["role"] if defined else None for unit in scores["units"]] if scores else []


def quoted(answer: str, length: int = 400) -> str:
    """An answer in quotation marks, or a word for an empty one."""
    return f"“{shorten(plain(answer), length)}”" if answer.strip() else "nothing"


def marker(citation: Document) -> str:
    """A citation's marker. A bare number gets its brackets back, lest it be read as a count."""
    name = shorten(citation["marker"], 80)
    return f"[{name}]" if name.isdigit() else name


def citation_finding(citation: Document) -> str:
    """What checking a citation found."""
    if not citation["in_context"]:
        return "points to nothing in the prompt"
    if citation["influential"] is None:
        return "is in the prompt; its influence is not known"
    if citation["influential"]:
        return "is in the prompt, and the answer rests on it"
    return "is in the prompt, but the answer does not rest on it"


def cost_line(document: Document) -> str:
    """Calls, tokens, money and time."""
    cost, setup = document["cost"], document["setup"]
    about = "about " if cost["estimated"] else ""
    calls = f"{cost['calls']:,} of {counted(setup['budget'], 'call')}"
    parts = [calls if setup["generator"] else "no generator calls"]
    if cost["tokens"] and cost["input_tokens"] is not None and cost["output_tokens"] is not None:
        tokens = counted(cost["input_tokens"], "token")
        parts.append(f"{about}{tokens} in and {cost['output_tokens']:,} out")
    elif cost["tokens"]:
        parts.append(about + counted(cost["tokens"], "token"))
    if cost["money"] is not None and setup["generator"]:
        digits = 4 if 0 < cost["money"] < 0.1 else 2
        parts.append(f"{about}{cost['money']:,.{digits}f} at the given price")
    if cost["checker_tokens"]:
        parts.append(counted(cost["checker_tokens"], "checker token"))
    if spent := cost["checker_money"]:
        parts.append(f"{spent:,.{4 if spent < 0.1 else 2}f} for those")
    return ", ".join([*parts, f"{cost['seconds']:.1f} s"])


def models(document: Document) -> list[str]:
    """The generator and the checker, where the explanation had them."""
    generator, checker = document["setup"]["generator"], document["setup"]["checker"]
    names = [generator and generator["name"], checker and f"checked by {checker['name']}"]
    return [name for name in names if name]


def walking_order(document: Document, indices: Sequence[int]) -> list[int]:
    """Facts in the order one meets them when walking from the question's entities."""
    reached = {entity["id"] for entity in document["question_entities"]}
    ends = {
        index: {document["evidence"][index][end] for end in ("subject_id", "object_id")}
        for index in indices
    }
    ordered = []
    while ends:
        step = next((index for index in ends if ends[index] & reached), next(iter(ends)))
        reached |= ends.pop(step)
        ordered.append(step)
    return ordered


def proof_facts(document: Document) -> list[int]:
    """The sufficient and the linking facts, in walking order."""
    return walking_order(document, (document["linking"] or []) + (document["sufficient"] or []))


def measure(units: Sequence[Document]) -> str:
    """The score to lead with: the one from which alignment follows."""
    if any(unit["derived"] for unit in units):
        return "reliance" if units[0]["influence"] is None else "influence"
    # An improbable answer's shares would all print as 0.0%.
    shown = (
        u["influence"] is None or round(u["reliance"], 3)
        for u in units
        if u["reliance"] is not None
    )
    return "reliance" if any(shown) else "influence"


def score(value: float | None, name: str) -> str:
    """Reliance as a share of the answer, or influence with its sign."""
    return (
        f"{value:z.1%}" if name == "reliance" and value is not None else number(value, signed=True)
    )


def error(unit: Document, name: str) -> str:
    """The standard error of a unit's reliance or influence, unless it is exact or unknown."""
    if name == "reliance":
        return f"±{unit['reliance_error']:.1%}" if unit["reliance_error"] else ""
    return f"±{number(unit['error'])}" if unit["error"] else ""


def reliance_meaning(document: Document) -> str:
    """What reliance is a Shapley value of."""
    if document["levels"]["edge"]["units"][0]["reliance_error"] is None:
        return "its Shapley share of the claims"
    scored = document["levels"]["value"] == "log_probability"
    return "its Shapley value in " + (
        "the answer's probability" if scored else "whether the answer is given"
    )


def strongest(units: Sequence[Document]) -> list[Document]:
    """Units by the size of their score, whichever its sign."""
    name = measure(units)
    return sorted(units, key=lambda unit: -abs(unit[name] or 0))
