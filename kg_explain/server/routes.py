"""The public routes. Those that only read memory are async, so they answer however busy we are."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse, Response

from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.document.proof import Span
from kg_explain.server import trials
from kg_explain.server.bodies import (
    LONGEST_TEXT,
    Analysis,
    Ask,
    ClaimLabel,
    Problem,
    Progress,
    Rerun,
    Search,
    Started,
    Trial,
    TrialResult,
)
from kg_explain.server.jobs import Urgency
from kg_explain.server.messages import without_folders
from kg_explain.server.workbench import Workbench, progress_of, shown_settings
from viz.answer_markup import as_written


async def _workbench(request: Request) -> Workbench:
    workbench: Workbench = request.app.state.workbench
    return workbench


Bench = Annotated[Workbench, Depends(_workbench)]
router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})


@router.get("/status")
async def status(bench: Bench) -> dict[str, Any]:
    """The graph, the model and whether it has loaded, and the explanations and audits at hand."""
    return bench.status()


@router.post("/explanations", status_code=202)
def ask(bench: Bench, body: Ask) -> Started:
    """Begin explaining a question or a trace. The first revision has the proof; scores follow."""
    entry = bench.explanations.ask(body, bench.audits.gold_answers((body.question or "").strip()))
    return Started(id=entry.id, job=Progress.model_validate(entry.job))


@router.get("/explanations/{id}", response_model=Explanation)
def explanation(bench: Bench, id: str) -> Response:
    """The document, as far as it has come. A question of an audit has the id AUDIT.KEY."""
    document = json.dumps(bench.entry(id).ready().to_dict(), indent=1)
    return Response(document, media_type="application/json")


@router.get("/explanations/{id}/page", response_class=HTMLResponse)
def page(bench: Bench, id: str) -> str:
    """The explanation as one offline page."""
    return bench.entry(id).ready().to_html()


@router.get("/explanations/{id}/support")
def support(bench: Bench, id: str, text: Annotated[str, Query(max_length=LONGEST_TEXT)]) -> Span:
    """The facts behind some words of the answer, as it is written or shown. Calls no model."""
    document = bench.entry(id).ready()
    return document.support(as_written(document.answer, text))


@router.post("/explanations/{id}/trials")
def trial(bench: Bench, id: str, body: Trial) -> TrialResult:
    """The answer with other facts, another order or another prompt. Goes ahead of every job."""
    entry = bench.entry(id)
    with bench.jobs.turn(Urgency.TRIAL) as job:
        return trials.try_prompt(bench.models, job, entry, body).result


@router.post("/explanations/{id}/analyses", status_code=202)
def analyse(bench: Bench, id: str, body: Analysis) -> Started:
    """Begin one analysis. The result is a new explanation, and this one stays as it is."""
    entry = bench.explanations.analyse(bench.entry(id), body)
    return Started(id=entry.id, job=Progress.model_validate(entry.job))


@router.post("/explanations/{id}/labels")
def label(bench: Bench, id: str, body: ClaimLabel) -> dict[str, str]:
    """Add your verdict on a claim to the labels file, whose name is returned."""
    return {"file": bench.label(bench.entry(id).ready(), body)}


@router.post("/retrievals")
def retrieve(bench: Bench, body: Search) -> list[Evidence]:
    """What the retriever finds for a question, best first."""
    return trials.retrieve(bench.models, body)


@router.get("/audits/{id}")
def audit(bench: Bench, id: str) -> dict[str, Any]:
    """An audit's settings, and its `rows` with the columns of questions.csv."""
    found = bench.audits.get(id)
    # Taken first, so that the rows are never older than the revision.
    job = progress_of(found.job)
    before = bench.audits.before(found)
    return {
        "id": found.id,
        "name": found.name,
        "before": before and before.id,
        "settings": shown_settings(found.settings),
        "job": job,
        "rows": [
            row._asdict() | {"error": row.error and without_folders(row.error)}
            for row in found.rows()
        ],
    }


@router.post("/audits/{id}/runs", status_code=202)
def rerun(bench: Bench, id: str, body: Rerun) -> Started:
    """Begin running an audit's questions. Changed settings make a new audit, `before` it this."""
    after, job = bench.audits.rerun(bench.audits.get(id), body)
    return Started(id=after.id, job=Progress.model_validate(job))


@router.get("/jobs")
async def jobs(bench: Bench) -> list[Progress]:
    """Every job that is running or waiting, the one whose turn it is first."""
    return [Progress.model_validate(found) for found in bench.jobs.stoppable()]


@router.get("/jobs/{id}")
async def job(bench: Bench, id: str) -> Progress:
    """How far a job has come."""
    return Progress.model_validate(bench.jobs.get(id))


@router.delete("/jobs/{id}")
async def cancel(bench: Bench, id: str) -> Progress:
    """Stop a job before its next batch, or while it waits for a server. What is done stays."""
    found = bench.jobs.get(id)
    bench.jobs.cancel(found)
    return Progress.model_validate(found)
