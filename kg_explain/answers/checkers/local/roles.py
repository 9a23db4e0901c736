"""What the model is asked about an answer itself: what is no claim, and whom a pronoun means."""

from collections.abc import Iterator, Sequence

from kg_explain.answers.checkers.local.judge import Judge
from kg_explain.answers.checkers.local.model import Pair
from kg_explain.answers.evidence import IndexedEvidence, plain_name
from kg_explain.answers.splitting import Piece, in_context, lead_in_of, names_in
from kg_explain.answers.text import keys, terms, words

_LONGEST = 500
_MOST_REFERENTS, _LONGEST_NAME = 3, 8
_LIKELY, _TOPIC_LEAD = 0.5, 0.25
_POSSIBLE = 0.2
"""Low, since a pronoun that is left open is passed by a fact about anyone."""


def refusal_pair(text: str, question: str | None = None) -> Pair:
    """Whether a sentence refuses; or, with the question, whether a whole reply does."""
    asked = () if question is None else (f"In answer to: {plain_name(question)}",)
    return Pair((*asked, plain_name(text)[:_LONGEST]), "The speaker does not know the answer.")


def remark_pair(text: str) -> Pair:
    return Pair(
        (plain_name(text)[:_LONGEST],), "This is only a heading, a reference or small talk."
    )


def offer_pair(text: str) -> Pair:
    return Pair((plain_name(text)[:_LONGEST],), "The speaker offers to do something more.")


def referent_pair(before: Sequence[str], sentence: str, pronoun: str, name: str) -> Pair:
    lines = tuple(plain_name(text)[:_LONGEST] for text in (*before, sentence))
    return Pair(lines, f'"{pronoun}" means {plain_name(name)}.')


def as_it_stands(piece: Piece) -> str:
    """A piece with what shows its role in the answer."""
    if piece.form == "heading":
        return f"# {piece.text}"
    over = piece.block.lead_in or (piece.block.heading if piece.form == "fragment" else "")
    return f"{over}: {piece.text}" if over and piece.form == "fragment" else piece.text


def statements_of(
    judge: Judge | None, question: str, pieces: Sequence[Piece], evidence: IndexedEvidence
) -> list[str]:
    """Each piece so that it stands alone. With no judge, a pronoun means the last subject."""
    names = _Names(evidence, question)
    asked = list(_referents(question, pieces, names))
    judged = iter(judge([pair for pairs in asked for pair in pairs.values()]) if judge else ())
    statements, is_thing = [], dict[str, bool]()
    for piece, pairs in zip(pieces, asked, strict=True):
        likely = {name: j.states if (j := next(judged, None)) else _LIKELY for name in pairs}
        if judge and not judge.model.is_adapted:
            likely = dict.fromkeys(list(pairs)[:1], _LIKELY)
        pronoun = (piece.pronoun or "").lower()
        means_thing = pronoun in ("it", "its", "which")
        # An answer mostly goes on about what was asked. What was once "it" is never "he".
        likely = {
            name: share + _TOPIC_LEAD * (name in names.topics or name in is_thing)
            for name, share in likely.items()
            if is_thing.get(name, means_thing) == means_thing
        }
        name = max(likely, key=likely.__getitem__, default="")
        is_left_alone = len(pairs) > len(likely) == 1 or pronoun in ("who", "which")
        if name and (likely[name] >= _POSSIBLE or is_left_alone):
            is_thing[name] = means_thing
            statements.append(piece.with_pronoun_as(name))
        else:
            statements.append(_with_context(question, piece, names, len(pieces) == 1))
    return statements


class _Names:
    """Finds the names in a text, as far as capitals and the evidence show them."""

    def __init__(self, evidence: IndexedEvidence, question: str) -> None:
        self._evidence = evidence
        self._asked = terms(" ".join(names_in(question)[1:]))
        self.topics = self.of(question)

    def of(self, text: str) -> list[str]:
        found, places, at = words(text), dict[int, str](), 0
        while at < len(found):
            runs = (found[at : at + length] for length in range(min(8, len(found) - at), 0, -1))
            run = next((r for r in runs if self._is_entity(tuple(w.key for w in r))), ())
            if run:
                places[run[0].start] = text[run[0].start : run[-1].end]
            at += len(run) or 1
        for name in names_in(text):
            is_first_word = text.startswith(name) and len(words(name)) == 1
            is_known = keys(name)[0] in self._evidence.name_keys or terms(name) <= self._asked
            if (is_known or not is_first_word) and not any(name in n for n in places.values()):
                places = {s: n for s, n in places.items() if n not in name}
                places[text.find(name)] = name
        return list(dict.fromkeys(places[start] for start in sorted(places)))

    def _is_entity(self, spelt: tuple[str, ...]) -> bool:
        """Whether something has this name, and facts of its own."""
        nodes = self._evidence.named.get(spelt, ())
        touching = ((node, item) for node in nodes for item in self._evidence.touching[node])
        return bool(terms(" ".join(spelt))) and any(
            item.kind == "edge" and item.cells[0].node == node for node, item in touching
        )


def _referents(question: str, pieces: Sequence[Piece], names: _Names) -> Iterator[dict[str, Pair]]:
    """The names that each piece's opening pronoun may mean, the last subject first."""
    naming, subjects, last = question, list(names.topics), list[str]()
    for at, piece in enumerate(pieces):
        pronoun, own = piece.pronoun, names.of(piece.text)
        # In a lone sentence it may mean "the director of X", which only the question says.
        if pronoun and len(pieces) > 1:
            is_relative = pronoun.lower() in ("who", "which")
            every = last[-1:] if is_relative else [*subjects[:1], *last[::-1], *names.topics]
            every = [name for name in dict.fromkeys(every) if name not in own][:_MOST_REFERENTS]
            before = list(dict.fromkeys([naming, *(p.text for p in pieces[max(at - 1, 0) : at])]))
            yield {name: referent_pair(before, piece.text, pronoun, name) for name in every}
        else:
            yield {}
        if own and not pronoun and piece.text.find(own[0]) <= len("However, the "):
            naming, subjects = piece.text, own[:1]
        last = own if own or not pronoun else last


def _with_context(question: str, piece: Piece, names: _Names, is_whole_answer: bool) -> str:
    block, first = piece.block, keys(piece.text)[:1]
    is_unnamed = not any(terms(topic) & terms(piece.text) for topic in names.topics)
    if piece.form == "heading":
        return piece.text
    first_line = block.text.partition(piece.text)[0].strip() if block.kind == "item" else ""
    if piece.form == "fragment" and 0 < len(words(first_line)) <= _LONGEST_NAME:
        return in_context(f"{first_line.rstrip(':')}:", piece.text)
    if block.lead_in and (piece.form != "clause" or piece.pronoun or not names.of(piece.text)):
        return in_context(lead_in_of(block), piece.text)
    if piece.form == "fragment" and names.of(block.heading):
        return in_context(f"{block.heading}:", piece.text)
    is_short = is_whole_answer and (is_unnamed or len(words(piece.text)) < 3 or block.kind == "row")
    if piece.form == "fragment" or piece.pronoun or first in (("yes",), ("no",)) or is_short:
        return in_context(question.strip(), piece.text)
    return piece.text
