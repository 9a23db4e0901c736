"""Work that someone waits for: one edited prompt, or one retrieval."""

import time
from typing import Any, NamedTuple

from graph_store.errors import InputError
from graph_store.facts import Fact, make_fact, make_passage
from kg_explain.answers.reader import Reader
from kg_explain.document.claims import main_statement
from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.pipeline.prompt_facts import ranks_of
from kg_explain.pipeline.restore import restore_query
from kg_explain.server.bodies import NewFact, Search, Trial, TrialResult
from kg_explain.server.claim_changes import claim_changes
from kg_explain.server.explanation_store import Entry
from kg_explain.server.jobs import Job, Urgency
from kg_explain.server.models import Models
from perturb.games.oracle import BudgetExhaustedError
from viz.answer_markup import answer_markup
from viz.wording import plain


class Tried(NamedTuple):
    """A trial's result, and a reader that knows the facts of both prompts."""

    result: TrialResult
    reader: Reader
    may_vary: bool


def try_prompt(models: Models, job: Job, entry: Entry, trial: Trial) -> Tried:
    """The answer to the explanation's question from these facts. Nothing is kept."""
    started, explanation = time.perf_counter(), entry.ready()
    facts = [_fact(explanation, given) for given in trial.facts]
    explainer = models.explainer_of(job, explanation)
    prepared = restore_query(explainer, entry.with_prompt() if entry.with_prompt else explanation)
    oracle = prepared.oracle
    if trial.template is not None:
        oracle = explainer.changed(template=trial.template).oracle(prepared.question)
        if not isinstance(oracle, ModelOracle):
            raise InputError("This generator writes its own prompt. Edit the facts instead.")
    if not oracle.fits(facts):
        raise InputError("This prompt is too long for the model's window. Remove a fact.")
    try:
        (reply,) = oracle.generate([facts])
        changed = not prepared.same(explanation.answer, reply.text)
    except BudgetExhaustedError:
        raise InputError("This prompt is over the token cap. Remove a fact.") from None
    prompt = None
    if isinstance(oracle, ModelOracle):
        prompt = "\n\n".join(message.content for message in oracle.messages(facts))
    seconds = round(time.perf_counter() - started, 3)
    result = TrialResult(answer=reply.text, changed=changed, prompt=prompt, seconds=seconds)
    both = list(dict.fromkeys([*prepared.facts, *facts]))
    return Tried(result, prepared.reader.with_facts(both), not oracle.deterministic)


def start_trial(models: Models, entry: Entry, trial: Trial) -> Job:
    """A trial that can be followed and cancelled. Its result has the answer, then the claims."""
    explanation = entry.ready()

    def work(job: Job) -> None:
        job.stage = "Asking"
        result, reader, may_vary = try_prompt(models, job, entry, trial)
        shown: dict[str, Any] = {
            **result.model_dump(),
            "plain": plain(result.answer),
            "markup": answer_markup(result.answer),
            "may_vary": may_vary,
        }
        job.result = shown
        if main_statement(explanation.claims):
            job.revision += 1
            job.report("Comparing the claims", 0)
            kept = {given for given in trial.facts if isinstance(given, int)}
            job.result = shown | {"claims": claim_changes(reader, explanation, result.answer, kept)}

    return models.jobs.start(f"A trial of “{entry.question}”", Urgency.TRIAL, work)


def retrieve(models: Models, search: Search) -> list[Evidence]:
    """What the retriever finds, best first."""
    models.check(graph=True)
    with models.jobs.turn() as job:
        explainer = models.explainer(job, top_k=search.top_k or models.settings.top_k)
        retrieval = explainer.graph_retriever().retrieve(search.question)
    ranks = ranks_of(retrieval)
    return [Evidence.of(f, ranks[f.id]) for f in sorted(retrieval.facts, key=lambda f: ranks[f.id])]


def _fact(explanation: Explanation, given: int | NewFact) -> Fact:
    if isinstance(given, int):
        if given >= (count := len(explanation.evidence)):
            raise InputError(f"There is no fact {given}. Count the {count} facts from 0.")
        return explanation.evidence[given].to_fact()
    if given.subject and given.predicate and given.object:
        return make_fact(given.subject, given.predicate, given.object, text=given.text)
    return make_passage(given.text or "")
