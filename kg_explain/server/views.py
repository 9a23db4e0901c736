"""What only the page asks for. These routes are left out of the schema, and may change."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from graph_store.errors import InputError
from graph_store.facts import has_own_text
from kg_explain.generators.template import Template
from kg_explain.server import trials
from kg_explain.server.bodies import Analysis, Ask, Changes, Progress, Started, Trial
from kg_explain.server.jobs import MissingError
from kg_explain.server.routes import Bench
from kg_explain.server.workbench import main_claim, progress_of
from viz import workbench
from viz.claims import by_claim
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
    family = bench.explanations.family(bench.entry(id))
    entry, live = family[-1], [e.job for e in family if e.job and not e.job.finished]
    view = {
        "id": entry.id,
        "origin": entry.origin or entry.id,
        "question": entry.question,
        "gold_answers": entry.gold_answers,
        # Taken before the document, which is then never older than the revision.
        "job": progress_of(live[0] if live else bench.entry(id).job),
    }
    if (found := entry.so_far) is None:
        return view
    document = found.to_dict()
    kept = ("answer", "evidence", "left_out", "sufficient", "linking", "proof", "setup")
    with_prompt = family[0].with_prompt
    to_try = with_prompt() if with_prompt and not found.setup.generator else found
    return {
        **view,
        "document": {name: document[name] for name in kept},
        "verdicts": [claim.verdict for claim in found.claims],
        "main_claim": main_claim(found),
        "by_claim": by_claim(document),
        "own_wording": [has_own_text(fact.to_fact()) for fact in found.evidence],
        "logged_prompt": bool(to_try.setup.generator and to_try.setup.generator.messages),
        "scored": document["levels"]["edge"] is not None,
        "outcome": workbench.outcome_fragment(dict(entry.result)) if entry.result else "",
        "markup": explanation_fragment(document),
        "data": explanation_data(document),
    }


@router.post("/views/explanations/{id}/trials", status_code=202)
def start_trial(bench: Bench, id: str, body: Trial) -> Progress:
    return Progress.model_validate(trials.start_trial(bench.models, bench.entry(id), body))


@router.post("/views/explanations/{id}/again", status_code=202)
def ask_again(bench: Bench, id: str, body: Ask) -> Started:
    entry = bench.explanations.ask_again(bench.entry(id), body)
    return Started(id=entry.id, job=Progress.model_validate(entry.job))


@router.post("/views/explanations/{id}/analyses", status_code=202)
def add_analysis(bench: Bench, id: str, body: Analysis) -> Started:
    # The page may not have seen the latest analysis yet, and its card must not be lost.
    latest = bench.explanations.family(bench.entry(id))[-1]
    entry = bench.explanations.analyse(latest, body)
    return Started(id=entry.id, job=Progress.model_validate(entry.job))


@router.post("/views/templates")
def check_template(body: Changes) -> dict[str, str | None]:
    try:
        Template(body.template or "")
    except InputError as error:
        return {"problem": str(error)}
    return {"problem": None}


@router.get("/views/trials/{id}")
async def trial(bench: Bench, id: str) -> dict[str, Any]:
    job = bench.jobs.get(id)
    return {"job": progress_of(job), "result": job.result}
