"""Which pieces of an answer are no claim: headings, references, remarks and refusals."""

from collections.abc import Callable, Sequence

from kg_explain.answers.checkers.local.judge import Judge
from kg_explain.answers.checkers.local.model import Pair
from kg_explain.answers.checkers.local.roles import (
    as_it_stands,
    offer_pair,
    refusal_pair,
    remark_pair,
)
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import Finding
from kg_explain.answers.quantities import quantities
from kg_explain.answers.splitting import Piece
from kg_explain.answers.text import keys, roots
from kg_explain.document.claims import AsideKind

REFUSES = 0.5
_LIKELY, _OFFERS, _SURE = 0.5, 0.7, 0.9


def asides_by_form(
    judge: Judge, question: str, answer: str, pieces: Sequence[Piece], evidence: IndexedEvidence
) -> dict[Piece, AsideKind]:
    """The titles, references and offers, which need no check against the evidence."""
    titles = [p for p in pieces if p.form in ("heading", "lead-in") and len(pieces) > 1]
    # A lead-in with a number may be a count, so it is checked first.
    titles = [p for p in titles if p.form == "heading" or not quantities(p.text)]
    roles: dict[Piece, AsideKind] = {
        piece: "heading" if piece.form == "heading" else "remark"
        for piece, likely in zip(titles, _likely(judge, remark_pair, titles), strict=True)
        if likely is None
        or likely >= _LIKELY
        or not judge.model.is_adapted
        or _only_repeats(piece, question)
    }
    documents = {keys(source.document) for fact in evidence.facts for source in fact.sources}
    roles |= {piece: "reference" for piece in pieces if _is_reference(answer, documents, piece)}
    remarks = [piece for piece in roles if piece.form == "lead-in"]
    likely_offers = zip(remarks, _likely(judge, offer_pair, remarks), strict=True)
    offers = {piece.text.rstrip(":") for piece, likely in likely_offers if (likely or 0) >= _OFFERS}
    return roles | {piece: "remark" for piece in pieces if piece.block.lead_in in offers}


def asides_among_checked(
    judge: Judge, findings: dict[Piece, Finding], evidence: IndexedEvidence, is_alone: bool
) -> dict[Piece, AsideKind]:
    """The refusals and remarks among the pieces whose words the evidence does not hold."""

    def is_quoted(piece: Piece) -> bool:
        held = roots(" ".join(e.text for e in findings[piece].with_stance("states")))
        own = roots(piece.text)
        return len(own & held) >= (1 if is_alone else 0.6) * max(len(own), 1)

    doubted = [p for p in findings if not is_quoted(p) and keys(p.text) not in evidence.named]
    others = (
        [] if is_alone else [p for p in doubted if p.form != "heading" and p.block.kind != "row"]
    )
    judge(
        [
            *(refusal_pair(as_it_stands(p)) for p in doubted),
            *(remark_pair(as_it_stands(p)) for p in others),
        ]
    )
    least = _LIKELY if judge.model.is_adapted else _SURE
    roles: dict[Piece, AsideKind] = {}
    for piece in (piece for piece in findings if piece.form == "heading" and not is_alone):
        # A title names a topic more often than it asserts one, so only a fact or a number tells.
        if not findings[piece].facts and not quantities(piece.text):
            roles[piece] = "heading"
    for piece, likely in zip(others, _likely(judge, remark_pair, others), strict=True):
        if (likely or 0) >= least and not (piece.form == "lead-in" and findings[piece].facts):
            roles[piece] = "remark"
    for piece, likely in zip(doubted, _likely(judge, refusal_pair, doubted), strict=True):
        # "The sources do not say" is a false claim where they do, unless it is the answer itself.
        is_false = findings[piece].verdict == "contradicted" and piece is not next(iter(findings))
        if (likely or 0) >= (REFUSES if judge.model.is_adapted else _SURE) and not is_false:
            roles[piece] = "refusal"
    return roles


def _likely(
    judge: Judge, pair: Callable[[str], Pair], pieces: Sequence[Piece]
) -> list[float | None]:
    judged = judge([pair(as_it_stands(piece)) for piece in pieces])
    return [judgement and judgement.states for judgement in judged]


def _is_reference(answer: str, documents: set[tuple[str, ...]], piece: Piece) -> bool:
    """Whether it is a reference mark with nothing after it but the name of a document."""
    is_numbered = answer.startswith("[", piece.start) and piece.block.heading != ""
    return is_numbered and (keys(piece.text) in documents or " " not in piece.text)


def _only_repeats(piece: Piece, question: str) -> bool:
    """Whether a title only repeats words of the question, and so asserts nothing."""
    return roots(piece.text) <= roots(question) and not piece.text[:1].isdigit()
