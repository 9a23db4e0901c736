"""Telling the evidence of a message from its instructions and its question."""

import re
from collections.abc import Iterator

from kg_explain.traces.finding.pieces import blanked, pieces_of
from kg_explain.traces.finding.rows import Piece

_NAMES = (
    r"(?:contexts?|facts|data|documents|passages|sources|reports|evidence|information|knowledge"
    r"|triples|triplets|rows|results|records|excerpts|chunks|paths|entities|relationships)"
)
_TITLE = rf"(?:\w+ ){{0,3}}{_NAMES}(?: \w+){{0,2}}"
# Under a tag of any other name, a list of records is evidence too.
_TAGGED = re.compile(
    rf"<((?:\w{{1,40}}_)?{_NAMES}|\w{{1,40}}(?=>\s{{0,80}}\[\s{{0,80}}\{{))>", re.I
)
_OF_THE_FORM = re.compile("format|schema|output|tool|function", re.I)
_RULED = re.compile(r"^(?:-{5,}|={5,})\r?$", re.M)
_FIRST_WORD = re.compile(r"\s*+(\W{0,3}[^\W\d]++\W?)")
_HEADED = re.compile(
    rf"^(?:(?P<dashes>---){_TITLE}---|#+ {_TITLE}:?(?=\r?$)|-----{_TITLE}-----"
    rf"|\**(?:\w+ ){{0,2}}{_NAMES}\**:\**|[^\n.]{{0,80}}\b{_NAMES}\b[^\n.]{{0,40}}:(?=[ \r]*$))",
    re.I | re.M,
)
_PLAINLY_HEADED = re.compile(r"^(?:Retrieved \w+|Context|Facts|Documents|Passages):", re.M)
_DASHED_HEADING = re.compile(r"^---\w[\w ]*---", re.M)
_LAST_HEADING = re.compile(
    r"^#+ (?:\w+ )?(?:instructions?|task|rules|question|format):?\r?$", re.I | re.M
)
_ORDER = re.compile(
    r"[\W\d]*+(?:(?:only|if)\b.{0,200}\b(?:you|your|answer|say|reply|respond|use)"
    r"|you|your|please|answer|respond|reply|use|using|given|based on|do not|don't|never"
    r"|always|be|when in doubt|write|cite|keep|think|now|we have|here (?:is|are)|below)\b",
    re.I,
)
_QUESTION_LABEL = re.compile(r"(?i)\b(?:question|query|q): *\Z")
_OF_THE_TASK = re.compile(
    r"\b(?:you|your|(?:the|this) (?:following|question|query|answer|context|response|user))\b", re.I
)


def without_question(text: str, question: str) -> tuple[str, list[int]]:
    """The text with the question blanked, and where the question stands."""
    every = list(re.finditer(re.escape(question.strip()), text))
    alone = [
        q for q in every if re.search(r"(?:^|\n|[:>] ?)$", text[max(q.start() - 2, 0) : q.start()])
    ]
    bounds = []
    for found in alone or every[-1:]:
        label = _QUESTION_LABEL.search(text, max(found.start() - 20, 0), found.start())
        bounds.append((found.start() - len(label[0] if label else ""), found.end()))
    return blanked(text, bounds), [start for start, _ in bounds]


def marked_evidence(text: str, question_at: list[int], *, is_agent: bool) -> list[Piece]:
    """The evidence between tags or rules, or under a heading such as "Context:".

    An agent's long instructions speak of data and results, so only a plain heading counts there.
    """
    headings = list((_PLAINLY_HEADED if is_agent else _HEADED).finditer(text))
    regions = (
        [*_tagged(text)] or [*_ruled(text, question_at)] or [*_headed(text, headings, question_at)]
    )
    pieces = []
    for start, end, is_open in regions:
        found = pieces_of(text[start:end])
        # Where nothing closes the evidence, instructions may follow it.
        while is_open and found and _is_order(found[-1]) and _OF_THE_TASK.search(_said(found[-1])):
            del found[-1]
        pieces += [p._replace(start=p.start + start, end=p.end + start) for p in found]
    return pieces


def has_empty_context(text: str) -> bool:
    """Whether the place for the evidence is marked, and the retriever put nothing there."""
    closed = (text[start:end] for start, end, _ in _tagged(text))
    after = (text[heading.end() : heading.end() + 20] for heading in _HEADED.finditer(text))
    return any(not held.strip() for held in closed) or any(t.lstrip()[:2] == "[]" for t in after)


def unmarked_evidence(text: str, *, is_system: bool) -> list[Piece]:
    """Where nothing marks the evidence, it is all that does not address the model."""
    # An instruction often stands on the line above the evidence.
    opening = re.match(r"\s*[^\n]*\n", text)
    if opening and _ORDER.match(opening[0]) and opening[0].rstrip().endswith((".", ":")):
        text = blanked(text, [opening.span()])
    return [
        piece
        for piece in pieces_of(text)
        if not _is_order(piece) and not (is_system and _OF_THE_TASK.search(_said(piece)))
    ]


def _said(piece: Piece) -> str:
    """A piece's text, unless it is a row, which is never an instruction."""
    is_row = piece.item.keys() & {"subject", "score"} or piece.table
    return "" if is_row else piece.item["text"]


def _is_order(piece: Piece) -> bool:
    return bool(_ORDER.match(_said(piece)))


def _tagged(text: str) -> Iterator[tuple[int, int, bool]]:
    at = 0
    while opening := _TAGGED.search(text, at):
        end = text.find(f"</{opening[1]}>", opening.end())
        # Instructions may name the tag before it is used.
        start = text.rfind(opening[0], opening.start(), max(end, opening.end())) + len(opening[0])
        if end < 0:
            return
        if not _OF_THE_FORM.search(opening[1]) or re.search(_NAMES, opening[1], re.I):
            yield start, end, False
        at = end


def _ruled(text: str, question_at: list[int]) -> Iterator[tuple[int, int, bool]]:
    rules = list(_RULED.finditer(text))
    if len(rules) > 1 and re.search(_NAMES, text[: rules[0].start()][-200:], re.I):
        closing = [rule for rule in rules[1:] if rule[0] == rules[0][0]]
        if closing:
            yield rules[0].end(), closing[-1].start(), False
            # Rules may only part the passages. Then the last one opens as the first does.
            opening, last = (
                _FIRST_WORD.match(text, rule.end()) for rule in (rules[0], closing[-1])
            )
            if opening and last and opening[1] == last[1] and not _ORDER.match(last[1]):
                ends = [at for at in question_at if at > last.start()]
                yield closing[-1].end(), min(ends, default=len(text)), True


def _headed(
    text: str, headings: list[re.Match[str]], question_at: list[int]
) -> Iterator[tuple[int, int, bool]]:
    # In a prompt of ---Sections---, the instructions too have lines that end in a colon.
    dashed = [heading for heading in headings if heading.lastgroup == "dashes"]
    at = 0
    for heading in dashed or headings:
        if heading.start() >= at:
            closing = (_DASHED_HEADING if dashed else _LAST_HEADING).search(text, heading.end())
            ends = [q for q in question_at if q > heading.start()]
            at = min([*ends, closing.start() if closing else len(text)])
            start = heading.start() if heading[0].startswith("-----") else heading.end()
            yield start, at, not dashed
