"""Setting a saved explanation's generator and prompt up again, to ask it more."""

from dataclasses import replace
from typing import Any

from graph_store.errors import InputError
from graph_store.store import Store
from kg_explain.document.claims import main_statement
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import Setup
from kg_explain.generators.messages import turn_with
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.judges import with_target_claim
from kg_explain.pipeline.logged_request import harmless_settings
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_evidence
from kg_explain.retrieval.result import Retrieval
from kg_explain.settings import LOCAL_CHECKER, Settings
from kg_explain.traces.logged_prompt import LoggedPrompt, Place


def explainer_for(
    explanation: Explanation,
    *,
    generator: Any = None,
    store: Store | None = None,
    same: Any = None,
    **options: Any,
) -> Explainer:
    """An explainer set up as the document records. An address never comes from the document."""
    setup, made_by = explanation.setup, explanation.setup.generator
    is_ours = generator is None and made_by is not None
    if is_ours and made_by and made_by.kind == "callable":
        raise InputError(
            f"This was explained with a Python function ({made_by.name}). "
            "Pass that function as `generator`, from Python."
        )
    if is_ours and made_by and made_by.kind == "hosted" and not options.get("base_url"):
        raise InputError(f"{made_by.name} ran on a server. Name that server with --base-url.")
    if setup.sameness == "custom" and not callable(same):
        raise InputError("This was explained with your own test of sameness. Pass it as `same`.")
    recorded = {
        **setup.model_dump(include=Settings.model_fields.keys() - {"budget"}),
        **(made_by.model_dump(include={"dtype", "max_new_tokens", "template"}) if made_by else {}),
        "extra_body": setup.extra_body if is_ours else None,
        "depth": None if made_by else "read",
        "model": made_by.name if is_ours and made_by else None,
        **recorded_checker(setup, options.get("checker_url"), options.get("base_url")),
        "price": explanation.cost.price,
        "same": None if callable(same) else same or setup.sameness,
    }
    settings = Settings.of(**harmless_settings(recorded, options)).changed(
        **{k: v for k, v in options.items() if v is not None}
    )
    own_same = same if callable(same) else None
    return Explainer(settings, store=store, generator=generator, same=own_same)


def recorded_checker(setup: Setup, checker_url: str | None, base_url: str | None) -> dict[str, Any]:
    """The options that name a document's checker. It may have been the generator's own model."""
    checker, made_by = setup.checker, setup.generator
    if checker is None or checker.kind == "local":
        return {"checker": None if checker_url else checker.name if checker else LOCAL_CHECKER}
    is_generator = made_by is None or made_by.name == checker.name
    if not (checker_url or (base_url and is_generator)):
        raise InputError(f"{checker.name} checked this on a server. Name it with --checker-url.")
    return {"checker": checker.name, "checker_url": checker_url or base_url}


def replaying(explainer: Explainer, explanation: Explanation) -> Explainer:
    """The explainer, asking its model as the document's log says."""
    return explainer.replaying(explanation.logged, explanation.proof.logged_answer)


def restore_query(explainer: Explainer, explanation: Explanation) -> PreparedQuery:
    """The document's evidence and prompt, ready for the explainer's generator."""
    explainer = replaying(explainer, explanation)
    facts = tuple(evidence.to_fact() for evidence in explanation.evidence)
    shown = Retrieval(
        facts, tuple(explanation.question_entities), order=explanation.alignment.basis
    )
    made_by, logged = explanation.setup.generator, None
    if made_by and made_by.messages is not None and made_by.places is not None:
        messages = tuple(turn_with(m.role, m.content, m.details) for m in made_by.messages)
        places = [[Place(*place) for place in found] for found in made_by.places]
        logged = LoggedPrompt(messages, facts, places)
    every = (*explanation.evidence, *explanation.left_out)
    prepared = replace(
        prepare_evidence(explainer, explanation.question, shown, shown, logged),
        ranks={evidence.id: evidence.rank for evidence in every if evidence.rank is not None},
        left_out=tuple(evidence.to_fact() for evidence in explanation.left_out),
    )
    by_claim = explanation.proof.search != "whole_answer" and not explainer.compares_whole_answers
    return with_target_claim(prepared, main_statement(explanation.claims) if by_claim else None)
