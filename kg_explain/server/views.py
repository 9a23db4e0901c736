"""What only the page asks for. These routes are left out of the schema, and may change."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from kg_explain.server.jobs import MissingError
from kg_explain.server.routes import Bench
from kg_explain.server.workbench import progress_of
from viz import workbench
from viz.page import explanation_data, explanation_fragment
from viz.shell import asset

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> HTMLResponse:
    return HTMLResponse(workbench.workbench_page())


@router.get("/assets/{name:path}")
async def assets(name: str) -> Response:
    if name not in workbench.asset_names():
        raise MissingError("There is no such asset. Reload the page.")
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(asset(name), media_type=kind)


@router.get("/views/explanations/{id}")
def explanation(bench: Bench, id: str) -> dict[str, Any]:
    entry = bench.entry(id)
    view = {
        "id": entry.id,
        "origin": entry.origin or entry.id,
        "question": entry.question,
        "gold_answers": entry.gold_answers,
        # Taken before the document, which is then never older than the revision.
        "job": progress_of(entry.job),
    }
    if entry.document is None:
        return view
    document = entry.document.to_dict()
    kept = ("answer", "evidence", "left_out", "sufficient", "linking", "proof", "setup")
    return {
        **view,
        "document": {name: document[name] for name in kept},
        "scored": document["levels"]["edge"] is not None,
        "markup": explanation_fragment(document),
        "data": explanation_data(document),
    }


@router.get("/views/audits/{id}/map")
def graph_map(bench: Bench, id: str) -> dict[str, Any]:
    return bench.map_of(bench.audits.get(id))


@router.get("/views/audits/{id}/comparison")
def comparison(bench: Bench, id: str, before: str) -> dict[str, Any]:
    sides = bench.audits.get(before), bench.audits.get(id)
    old, new = ([row for row in side.rows() if row.answer is not None] for side in sides)
    with bench.jobs.turn():
        from kg_explain.audits.comparison import compare_rows

        compared = compare_rows(old, new)
    named = [{"id": side.id, "name": side.name} for side in sides]
    return {"markup": workbench.comparison_fragment(compared, *named)}
