"""Answers that were logged with no context, read against the graph as it is now."""

from dataclasses import replace

from graph_store.errors import InputError
from kg_explain.answers.blocks import final_text
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.retrieval.result import Retrieval
from kg_explain.traces.trace import Trace

_NOT_SEEN = (
    "The log holds no context, so the answer was only read against facts that were retrieved from "
    "the graph now. This is not what the model saw: a claim that is unsupported here may have had "
    "support then."
)
_ANSWER_CHARACTERS = 1000


def evidence_from_graph(explainer: Explainer, trace: Trace) -> Retrieval:
    """The facts for the question, and then those for the answer's own words."""
    if explainer.store is None:
        raise InputError(
            'This record has neither "evidence" nor "messages". Log one of them, or give --graph '
            "to read its answer against the graph."
        )
    found: list[Retrieval] = []
    for text in filter(
        str.strip, (trace.question, final_text(trace.answer or "")[:_ANSWER_CHARACTERS])
    ):
        try:
            found.append(explainer.graph_retriever().retrieve(text))
        except InputError:
            # Only a failure of the encoder is an error. A text may well match nothing.
            explainer.encoder().embed_queries([text])
    facts = {fact.id: replace(fact, relevance=None) for each in found for fact in each.facts}
    entities = found[0].entities if found else ()
    return Retrieval(tuple(facts.values()), entities, order="none", notes=(_NOT_SEEN, *trace.notes))


def is_past_answer(prepared: PreparedQuery) -> bool:
    """Nothing else is both logged by the user and retrieved by us."""
    return prepared.retrieved_here and prepared.logged_answer is not None
