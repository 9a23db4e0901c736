"""One question's page in an audit's folder: its outcome, then its explanation, packed."""

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from typing import Any

from viz.page import explanation_data, explanation_fragment
from viz.shell import ASSETS, asset, render_page, templates
from viz.wording import Document

_OWN_ASSETS = ("outcome.css", "audit-question.css", "audit-question.js")


def question_page(document: Document, outcome: Mapping[str, Any]) -> str:
    """Compressed and with shared assets, since a folder holds thousands."""
    return render_page(
        "audit_question.html",
        assets_at="assets",
        more_assets=_OWN_ASSETS,
        doc=document,
        outcome=outcome,
        packed=_packed(document),
    )


def packed_question(document: Document, outcome: Mapping[str, Any]) -> str:
    """The same, for a report that holds its questions' pages itself."""
    return _packed(document, templates.get_template("audit_outcome.html").render(outcome=outcome))


def _packed(document: Document, lead: str = "") -> str:
    view = {"markup": lead + explanation_fragment(document), "data": explanation_data(document)}
    return b64encode(gzip.compress(json.dumps(view).encode(), mtime=0)).decode()


@cache
def shared_files() -> dict[str, str]:
    """What `pages/assets` holds, by name."""
    # A page may not read the files beside it, so the frame that it is saved in comes as a script.
    frame = render_page("audit_question_frame.html", more_assets=_OWN_ASSETS[:2])
    files = {name: asset(name) for name in (*ASSETS, *_OWN_ASSETS)}
    # Nor can a report look for its folder, except by loading a script from it.
    files["here.js"] = "// The report that loads this has its questions' pages beside it.\n"
    return {**files, "frame.js": f"KGExplain.frame = {json.dumps(frame)};\n"}
