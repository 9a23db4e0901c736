"""Setting an audit's system up again: its model if one is at hand, and its graph."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.opening import open_graph
from graph_store.store import Store
from kg_explain.audits.identity import fingerprint
from kg_explain.audits.manifest import Manifest
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.logged_request import harmless_settings
from kg_explain.settings import LOCAL_CHECKER, Settings

_NOT_INHERITED = {"model", "same", "cache_id", "token_cap", "depth", "span"}


def explainer_like(
    manifest: Manifest, sample: Explanation, functions: Mapping[str, Any], options: dict[str, Any]
) -> Explainer:
    """As the audit was run, but for `options`. With no model at hand, its depth is read."""
    stored, made_by = manifest.settings, sample.setup.generator
    kind = made_by.kind if made_by else None
    given = {name: value for name, value in options.items() if value is not None}
    settings = {k: stored[k] for k in stored.keys() & Settings.model_fields.keys() - _NOT_INHERITED}
    checker = sample.setup.checker
    if "checker_url" not in given and (checker is None or checker.kind == "local"):
        settings["checker"] = stored.get("checker") or LOCAL_CHECKER
    if functions["generator"] is None and made_by and kind != "callable":
        if kind == "hosted" and "model" in given and "base_url" not in given:
            raise InputError("The audit's model ran on a server. Name one with --base-url.")
        if (kind == "hosted") == ("base_url" in given):
            settings["model"] = stored.get("model")
    if "base_url" not in given:
        settings.pop("extra_body", None)
    has_model = functions["generator"] is not None or kind == "local"
    has_model |= not given.keys().isdisjoint(("base_url", "model"))
    settings["depth"] = "quick" if has_model and given.pop("depth", None) != "read" else "read"
    same = functions["same"]
    if sample.setup.sameness == "custom" and settings["depth"] != "read" and not callable(same):
        raise InputError("This was audited with your own test of sameness. Pass it as `same`.")
    if not callable(same) and settings["depth"] != "read":
        settings["same"] = same or sample.setup.sameness
    return Explainer(
        Settings.of(**{**harmless_settings(settings, given), **given, "depth": settings["depth"]}),
        generator=functions["generator"],
        retriever=functions["retriever"],
        same=same if callable(same) else None,
    )


@contextmanager
def audited_graph(manifest: Manifest) -> Iterator[Store | None]:
    """The graph that the audit ran on, if it is a file that is still there and the same."""
    file = manifest.graph_file
    with ExitStack() as stack:
        store = None
        if file and file.path and "://" not in file.path and Path(file.path).exists():
            options: dict[str, Any] = {**file.options, "allow_network": False}
            store = stack.enter_context(closing(open_graph(file.path, **options)))
        yield store if store and fingerprint(store) == manifest.settings.get("graph") else None
