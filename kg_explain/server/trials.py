"""Work that a request waits for: one edited prompt, or one retrieval."""

import time

from graph_store.errors import InputError
from graph_store.facts import Fact, make_fact, make_passage
from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.pipeline.prepared import ranks_of
from kg_explain.pipeline.restore import restore_query
from kg_explain.server.bodies import NewFact, Search, Trial, TrialResult
from kg_explain.server.models import Models
from perturb.games.oracle import BudgetExhaustedError


def try_prompt(models: Models, explanation: Explanation, trial: Trial) -> TrialResult:
    """The answer to the explanation's question from these facts. Nothing is kept."""
    started = time.perf_counter()
    facts = [_fact(explanation, given) for given in trial.facts]
    with models.jobs.turn() as job:
        explainer = models.explainer_of(job, explanation)
        prepared = restore_query(explainer, explanation)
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
    return TrialResult(answer=reply.text, changed=changed, prompt=prompt, seconds=seconds)


def retrieve(models: Models, search: Search) -> list[Evidence]:
    """What the retriever finds, best first."""
    models.check(graph=True)
    with models.jobs.turn() as job:
        explainer = models.explainer(job, top_k=search.top_k or models.settings.top_k)
        retrieval = explainer.retrieve(search.question)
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
