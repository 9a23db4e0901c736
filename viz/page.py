"""An explanation as a web page: one offline file, a notebook frame, or a fragment to mount."""

from functools import cache, partial
from html import escape
from typing import Any

from viz import citations, claims, deep, figures, needs, passages, proof, steps
from viz.answer_markup import without_emphasis
from viz.claim_cards import claim_cards
from viz.evidence_graph import ROLE_MARKS, evidence_graphs
from viz.shell import render_page, templates
from viz.wording import Document


def explanation_page(document: Document, *, assets_at: str | None = None) -> str:
    """A page that makes no request. For `assets_at`, see `shell.render_page`."""
    context, data = _context(document), explanation_data(document)
    return render_page("page.html", assets_at=assets_at, data=data, **context)


def explanation_fragment(document: Document) -> str:
    """The view's markup alone. Put it in an element, then call `KGExplain.mount` on that."""
    return templates.get_template("explanation.html").render(_context(document))


def explanation_data(document: Document) -> dict[str, Any]:
    """The plain JSON that `KGExplain.mount` takes."""
    return {**evidence_graphs(document), "claimed": _claimed(document)}


def notebook_frame(html: str) -> str:
    """A page in a frame that cannot reach the notebook around it."""
    return (
        f'<iframe title="kg-explain" sandbox="allow-scripts" srcdoc="{escape(html)}" '
        'style="width: 100%; height: 760px; border: 0"></iframe>'
    )


def _claimed(document: Document) -> list[int]:
    stated = filter(claims.is_stated, document["claims"] if claims.by_claim(document) else [])
    return sorted({fact for claim in stated for fact in claim["facts"]})


def _context(document: Document) -> dict[str, Any]:
    return {
        "doc": document,
        "citations": citations,
        "claims": claims,
        "figures": figures,
        "needs": needs,
        "proof": proof,
        "claim_cards": claim_cards,
        "steps": steps,
        "without_emphasis": without_emphasis,
        "by_claim": claims.by_claim(document),
        "quote_of": partial(claims.quote_of, document),
        "passage_of": cache(partial(passages.quotation, document)),
        "deep_cards": deep.cards(document),
        "deep_not_run": deep.not_run(document),
        "role_marks": ROLE_MARKS,
        "answer_parts": figures.answer_parts(document),
        "path_hops": partial(figures.path_hops, document),
        "table_shape": partial(figures.table_shape, document),
        "ranks": figures.rank_pairs(document),
        "saliency": figures.saliency(document),
    }
