"""One question's page in an audit's folder: its outcome, then its explanation, packed."""

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from typing import Any

from viz.page import explanation_data, explanation_fragment
from viz.shell import ASSETS, asset, render_page
from viz.wording import Document

_OWN_ASSETS = ("outcome.css", "audit-question.css", "audit-question.js")


def question_page(document: Document, outcome: Mapping[str, Any]) -> str:
    """Compressed and with shared assets, since a folder holds thousands."""
    view = {"markup": explanation_fragment(document), "data": explanation_data(document)}
    return render_page(
        "audit_question.html",
        assets_at="assets",
        more_assets=_OWN_ASSETS,
        doc=document,
        outcome=outcome,
        packed=b64encode(gzip.compress(json.dumps(view).encode(), mtime=0)).decode(),
    )


@cache
def shared_files() -> dict[str, str]:
    """What `pages/assets` holds, by name."""
    # A page may not read the files beside it, so the frame that it is saved in comes as a script.
    frame = render_page("audit_question_frame.html", more_assets=_OWN_ASSETS[:2])
    files = {name: asset(name) for name in (*ASSETS, *_OWN_ASSETS)}
    return {**files, "frame.js": f"KGExplain.frame = {json.dumps(frame)};\n"}
