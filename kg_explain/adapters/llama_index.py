"""LlamaIndex: the prompt that a query engine sent, heard through its instrumentation."""

import threading
from collections.abc import Iterator
from typing import Any

from graph_store.errors import InputError
from graph_store.names import mentions
from kg_explain.adapters.evidence import Item, split_text
from kg_explain.adapters.framework import FrameworkModel, Written, check_kind, explain_with
from kg_explain.document.explanation import Explanation
from kg_explain.generators.messages import Messages
from kg_explain.runtime.extras import require
from kg_explain.runtime.user_code import call_user_code
from kg_explain.traces.trace import check_question


def explain_llama_index(engine: Any, question: str, **options: Any) -> Explanation:
    """Explain `engine.query(question)`, for an engine from `index.as_query_engine()`."""
    model = model_of(engine)
    trace = call_user_code("The query engine", _trace, engine, check_question(question))
    return explain_with(model, trace, options)


def model_of(engine: Any) -> FrameworkModel:
    """The model that writes the engine's answers, called as the engine calls it."""
    kind = _core("query_engine").RetrieverQueryEngine
    check_kind(engine, kind, "the result of index.as_query_engine()")
    llm, turn = _llm(engine), _core("llms").ChatMessage

    def send(prompt: Messages) -> Written:
        if llm.metadata.is_chat_model:
            response = llm.chat([turn(role=m.role, content=m.content) for m in prompt])
            return _written(response.message.content, response)
        response = llm.complete(prompt[-1].content, formatted=True)
        return _written(response.text, response)

    return FrameworkModel(llm.metadata.model_name, send)


def _written(text: str | None, response: Any) -> Written:
    # `raw` is whatever the model's client returned, and LlamaIndex reads only some kinds.
    try:
        read, written = _core("callbacks.token_counting").get_tokens_from_response(response)
        choices = dict(response.raw or {}).get("choices") or [{}]
        return Written(text, read, written, dict(choices[0]).get("finish_reason") != "length")
    except (TypeError, ValueError, AttributeError):
        return Written(text)


def _core(module: str) -> Any:
    return require(f"llama_index.core.{module}", "llama-index")


def _llm(engine: Any) -> Any:
    return engine._response_synthesizer._llm


def _trace(engine: Any, question: str) -> dict[str, Any]:
    query = _core("schema").QueryBundle(question)
    nodes = engine.retrieve(query)
    if not nodes:
        raise InputError("LlamaIndex retrieved nothing, so it asks no model. Check its retrievers.")
    answer, calls = _synthesize(engine, query, nodes)
    if len(calls) != 1:
        raise InputError(
            f"LlamaIndex wrote this answer in {len(calls)} model calls, and only one prompt can "
            'be explained. Use response_mode="compact", and retrieve no more than fits the window.'
        )
    llm, template, arguments = _llm(engine), calls[0].template, calls[0].template_args or {}
    if llm.metadata.is_chat_model:
        turns = llm._get_messages(template, **arguments)
        messages = [{"role": turn.role.value, "content": turn.content or ""} for turn in turns]
    else:
        messages = [{"role": "user", "content": llm._get_prompt(template, **arguments)}]
    # The synonym retriever gives every node the same score, which ranks nothing.
    tied = len({node.score for node in nodes}) == 1 and nodes[0].score is not None
    # A triple is listed once for each way in which it was reached, but is one fact.
    evidence: dict[str, Item] = {}
    for node in nodes:
        for piece in _pieces(node.node):
            evidence.setdefault(piece["text"], {**piece, "score": None if tied else node.score})
    order = "none" if tied else None
    logged = {"evidence": list(evidence.values()), "order": order, "messages": messages}
    return {"question": question, "answer": answer, **logged}


def _synthesize(engine: Any, query: Any, nodes: list[Any]) -> tuple[str, list[Any]]:
    """The answer, and the event that announced each model call for it."""
    calls, thread = [], threading.get_ident()
    announcement = _core("instrumentation.events.llm").LLMPredictStartEvent

    class Listener(_core("instrumentation.event_handlers").BaseEventHandler):  # type: ignore[misc]
        def handle(self, event: Any, **details: Any) -> None:
            if isinstance(event, announcement) and threading.get_ident() == thread:
                calls.append(event)

    dispatcher, listener = _core("instrumentation").get_dispatcher(), Listener()
    dispatcher.add_event_handler(listener)
    try:
        return str(engine.synthesize(query, nodes)), calls
    finally:
        dispatcher.event_handlers = [h for h in dispatcher.event_handlers if h is not listener]


def _pieces(node: Any) -> Iterator[Item]:
    preamble = _core("indices.property_graph.sub_retrievers.base").DEFAULT_PREAMBLE
    pieces = list(split_text(node.get_content().removeprefix(preamble)))
    chunk = "\n".join(piece["text"] for piece in pieces if "subject" not in piece)
    names = (node.metadata.get(key) for key in ("file_name", "file_path", "source", "url"))
    source = {"document": next(filter(None, names), node.ref_doc_id or node.node_id)}
    for piece in pieces:
        if "subject" not in piece:
            yield {**piece, "sources": [source]}
        # The chunk is the subject's, and may not be the one that stated this triple.
        elif mentions(chunk, piece["subject"]) and mentions(chunk, piece["object"]):
            yield {**piece, "sources": [{**source, "passage": chunk}]}
        else:
            yield piece
