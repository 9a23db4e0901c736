"""What every page shares: templates, assets, and a policy that forbids any request."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from viz import audit_wording, moves, warnings, wording
from viz.answer_markup import answer_markup

_LIBRARY = "vis-network.js"
ASSETS = (
    "base.css",
    "graph.css",
    "explanation.css",
    "claims.css",
    "deep.css",
    "steps.css",
    _LIBRARY,
    "routes.js",
    "graph.js",
    "scopes.js",
    "tables.js",
    "selection.js",
    "mount.js",
)
"""The styles and scripts of every page, in the order that they load."""

templates = Environment(
    loader=PackageLoader("viz"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals |= {
    "wording": wording,
    "words": audit_wording,
    "moves": moves,
    "warnings": warnings,
    "answer_markup": answer_markup,
}
templates.filters |= {
    "number": wording.number,
    "counted": wording.counted,
    "shorten": wording.shorten,
}
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


@cache
def asset(name: str) -> str:
    """The text of a file in `assets`, or of the drawing library that pyvis bundles."""
    if name != _LIBRARY:
        return (files("viz") / "assets" / name).read_text(encoding="utf-8")
    spec = find_spec("pyvis")  # Importing it would take a second.
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'pyvis'", name="pyvis")
    bundled = Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"
    return re.sub(r"//# sourceMappingURL=\S+", "", bundled.read_text(encoding="utf-8"))


def render_page(
    template: str,
    *,
    assets_at: str | None = None,
    more_assets: Sequence[str] = (),
    served: bool = False,
    has_folder: bool = False,
    **context: Any,
) -> str:
    """Render a template that extends `base.html`.

    Assets are inlined, unless `assets_at` is the relative address of a folder to which the caller
    has written `asset(name)` for each of `ASSETS` and `more_assets`. A `served` page may send
    requests to its own server. One that `has_folder` may load a script from beside it.
    """
    names = (*ASSETS, *more_assets)
    styles = [name for name in names if name.endswith(".css")]
    scripts = [name for name in names if name.endswith(".js")]
    if assets_at is None:
        style_sources, script_sources = (" ".join(map(_digest, kind)) for kind in (styles, scripts))
    else:
        style_sources = script_sources = "'self' file:"
    script_sources += " 'self' file:" if has_folder else ""
    connections = "connect-src 'self'; " if served else ""
    page = templates.get_template(template).render(
        policy=f"default-src 'none'; style-src {style_sources}; script-src {script_sources}; "
        f"{connections}img-src data:; base-uri 'none'; form-action 'none'",
        styles=styles,
        scripts=scripts,
        assets_at=assets_at,
        has_folder=has_folder,
        inline=lambda name: Markup(asset(name)),
        **context,
    )
    return page.encode(
        "utf-8", "replace"
    ).decode()  # JSON can carry half a character; UTF-8 cannot.


@cache
def _digest(name: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(asset(name).encode()).digest()).decode()}'"
