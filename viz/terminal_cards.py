"""Cards in the terminal: in full, or with each finding on one line."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from viz import claims, figures, steps, wording
from viz.cards import Card, Item, Line, Said
from viz.terminal_text import Lines, fact_table, facts_of, indented, labelled, plain
from viz.wording import Document, quoted, shorten


def card_lines(card: Card) -> Lines:
    """The title, and all that the card says under it."""
    status = f" ({card.status})" if card.status else ""
    yield Text.assemble(plain(card.title, "bold"), plain(status, "dim"))
    if card.formula:
        yield indented(card.formula, "bold")
    if card.sides:
        said = ((s.name, shorten(s.main_claim, 200), s.standing) for s in card.sides)
        rows = [(name, plain(f"{text}  ({how})" if how else text)) for name, text, how in said]
        yield indented(labelled(rows))
    yield from (indented(text) for line in card.lines for text in sentences(line))
    if card.unexplored:
        yield indented(card.unexplored, "dim")


def sourced_lines(document: Document, cards: Sequence[Card]) -> Lines:
    """The cards' facts in one table, with ranks and sources, and then what else the cards say."""
    groups = {c.title: facts_of(document, c.lines[0].sourced) for c in cards if c.lines[0].sourced}
    if groups:
        yield fact_table(groups)
    for card in cards:
        if card.title in groups:
            yield from (text for line in card.lines for text in sentences(line))
        else:
            yield plain(f"{card.title}. {sentence_of(card.lines[0])}")


def sentences(line: Line) -> Lines:
    """A line's words, items and small print."""
    if line.words:
        yield plain(sentence_of(line), "yellow" if line.warns else "")
    for item in line.items:
        note = f"  ({item.note})" if item.note else ""
        yield indented(f"{item.mark}  {item.label}{note}".lstrip())
    if line.note:
        yield indented(line.note, "dim") if line.words else plain(line.note, "dim")


def sentence_of(line: Line) -> str:
    """A line's words as text."""
    return "".join(map(_as_text, line.words))


def one_liners(document: Document, card: Card, *, titled: bool) -> Iterator[Text]:
    """Each finding of a claim's card, on a line that stands alone."""
    for place, line in enumerate(card.lines, 1):
        texts = [item.label for item in line.items] or [sentence_of(line)]
        if line.quotes:
            part = f" ({place}/{len(card.lines)})" if card.status else ""
            texts = [_excerpt(document, line.quotes[0], part)]
        elif line.path:
            texts = [_path(document, line.path)]
        lead = f"{card.title}{'' if line.quotes else ':'} " if titled else ""
        for text in texts:
            whole = " ".join(f"{line.note or ''} {lead}{text}".split())
            yield plain(whole, "yellow" if line.warns else "dim")


def warning_lines(card: Card) -> Iterator[Text]:
    """A warning, and each step of the way to it, on lines that stand alone."""
    said, *rest = card.lines
    yield plain(f"{card.title}. {sentence_of(said)}", "yellow")
    if said.code:
        yield plain(f"Query: {shorten(said.code, 400)}", "dim")
    for line in rest:
        texts = [f"{item.label} ({item.note})".removesuffix(" ()") for item in line.items]
        yield from (plain(text, "dim") for text in texts or [sentence_of(line)])


def _as_text(word: str | Said | Item) -> str:
    if isinstance(word, Item):
        return f"“{word.label.strip('“”')}”"
    return word if isinstance(word, str) else quoted(word.answer, word.LENGTH)


def _excerpt(document: Document, excerpt: Document, part: str) -> str:
    fact, source = document["evidence"][excerpt["fact"]], claims.source_of(document, excerpt)
    name = wording.short_name(source, 32) if source else f"fact {excerpt['fact'] + 1}"
    if claims.is_quotable(fact, excerpt):
        return f"{name}{part}: {quoted(excerpt['text'])}"
    return f"{name}{part}: {claims.unquoted(fact, excerpt)}"


def _path(document: Document, path: Sequence[int]) -> str:
    facts = [document["evidence"][index] for index in path]
    sources = dict.fromkeys(
        steps.place_of(document, index) or wording.source_line(fact, 28)
        for index, fact in zip(path, facts, strict=True)
        if fact["sources"]
    )
    hops = figures.path_hops(document, path)
    words = [hops[0][0]["subject" if hops[0][1] else "object"]] if hops else []
    for fact, forward in hops:
        relation = shorten(fact["predicate"], 28)
        words.append(f"--{relation}-->" if forward else f"<--{relation}--")
        words.append(fact["object" if forward else "subject"])
    chain = " ".join(words) or "; ".join(map(wording.fact_line, facts))
    places = ("; " if document["steps"] else ", ").join(sources)
    return shorten(chain, 400) + (f"  ({places})" if sources else "")
