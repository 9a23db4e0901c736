"""What the page asks of audits. These routes are left out of the schema, and may change."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from graph_store.errors import InputError
from kg_explain.server import routes
from kg_explain.server.bodies import Body, Progress, Text
from kg_explain.server.jobs import MissingError
from kg_explain.server.routes import Bench
from kg_explain.server.workbench import Workbench, progress_of
from viz import workbench
from viz.comparison import comparison_page
from viz.impact import impact_page
from viz.wording import opening

router = APIRouter(prefix="/views/audits/{id}", include_in_schema=False)

_NEED_THE_FILE = ("retrieval_failure", "standard_anomaly", "prompt_fragility")
_NO_FILE = (
    "The saved audit did not keep its gold facts and rephrasings, so the measures that rest on "
    "them are left out. Start the workbench with its question file as --questions."
)


class Without(Body):
    source: Text


@router.get("")
def audit(bench: Bench, id: str) -> dict[str, Any]:
    view, found = routes.audit(bench, id), bench.audits.get(id)
    for row in view["rows"]:
        row["opening"] = opening(row["answer"] or "", 120)
    return {**view, "own": found.own, "can_run": found.can_run}


@router.get("/map")
def graph_map(bench: Bench, id: str) -> dict[str, Any]:
    return bench.map_of(bench.audits.get(id))


@router.get("/suspects")
def suspects(bench: Bench, id: str) -> dict[str, Any]:
    found, findings = bench.audits.get(id).advice()
    named = [{name: suspect[name] for name in ("source", "questions")} for suspect in found]
    return {
        "suspects": named,
        "markup": workbench.suspects_fragment(found),
        "findings": workbench.findings_fragment(findings),
    }


@router.post("/impact", status_code=202)
def try_without(bench: Bench, id: str, body: Without) -> Progress:
    return Progress.model_validate(bench.impacts.start(bench.audits.get(id), body.source))


@router.get("/impact")
def impact(bench: Bench, id: str, source: str) -> dict[str, Any]:
    job = bench.impacts.get(bench.audits.get(id), source)
    view = {"job": progress_of(job), "sources": bench.audits.get(id).with_copies(source)}
    return view | {
        "markup": workbench.impact_fragment(job.result, id) if job and job.result else ""
    }


@router.get("/impact/page", response_class=HTMLResponse)
def impact_as_page(bench: Bench, id: str, source: str) -> str:
    job = bench.impacts.get(bench.audits.get(id), source)
    if job is None or job.result is None:
        raise MissingError("This has not been tried. Try it without that source first.")
    return impact_page(job.result)


@router.get("/comparison")
def comparison(bench: Bench, id: str, before: str) -> dict[str, Any]:
    compared = _compared(bench, before, id)
    return {"markup": workbench.comparison_fragment(compared, before, id) if compared else ""}


@router.get("/comparison/page", response_class=HTMLResponse)
def comparison_as_page(bench: Bench, id: str, before: str) -> str:
    if (compared := _compared(bench, before, id)) is None:
        raise InputError("These audits completed no question in common. Run them first.")
    return comparison_page(compared)


def _compared(bench: Workbench, before: str, after: str) -> dict[str, Any] | None:
    from kg_explain.audits.comparison import compare

    old, new = sides = bench.audits.get(before), bench.audits.get(after)
    answered = [{row.question for row in side.rows() if row.answer is not None} for side in sides]
    if answered[0].isdisjoint(answered[1]):
        return None
    compared = compare(old.folder.path, new.folder.path)
    compared["audits"] = [old.name, new.name]
    if bench.audits.before(new) is old and not new.items.keys() <= old.items.keys():
        compared["notes"].append(_NO_FILE)
        for name in _NEED_THE_FILE:
            compared["metrics"].pop(name, None)
    return compared
