"""Two audits side by side, as one offline page."""

from collections.abc import Mapping
from typing import Any

from viz.shell import render_page


def comparison_page(comparison: Mapping[str, Any]) -> str:
    """Each metric's change, then why each question moved."""
    return render_page(
        "comparison.html",
        more_assets=("audit.css", "changes.css"),
        comparison=comparison,
    )
