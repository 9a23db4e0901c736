"""LightRAG: its own prompt, answered by its own model on its own event loop."""

import asyncio
import json
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from graph_store.errors import InputError, ServiceError
from graph_store.facts import NO_RELATION
from kg_explain.adapters.evidence import Item, taking_turns
from kg_explain.adapters.framework import FrameworkModel, Written, check_kind, explain_with
from kg_explain.document.explanation import Explanation
from kg_explain.generators.messages import Messages
from kg_explain.runtime.extras import require
from kg_explain.traces.trace import check_question

_BEFORE_QUESTION = "\n\n---User Query---\n\n"
_JOINER = "<SEP>"
_NO_FILE = "unknown_source"
_POLL_SECONDS = 0.2
_COUNTING_BINDINGS = ("lightrag.llm.gemini", "lightrag.llm.ollama", "lightrag.llm.openai")


def explain_lightrag(
    rag: Any,
    question: str,
    param: Any = None,
    system_prompt: str | None = None,
    *,
    answer: str | None = None,
    **options: Any,
) -> Explanation:
    """Explain `rag.query(question, param, system_prompt)`. Give `answer` if you have seen one.

    Where you would await `rag.aquery`, as in a notebook, await `aexplain_lightrag` instead.
    """
    return Session(rag).explain(question, param, system_prompt, answer, options)


async def aexplain_lightrag(
    rag: Any,
    question: str,
    param: Any = None,
    system_prompt: str | None = None,
    *,
    answer: str | None = None,
    **options: Any,
) -> Explanation:
    """`explain_lightrag` for a running event loop, which it does not block."""
    session = Session(rag, asyncio.get_running_loop())
    try:
        return await asyncio.to_thread(
            session.explain, question, param, system_prompt, answer, options
        )
    finally:
        session.ended.set()


class Session:
    """Calls into one LightRAG, whose queues and locks work only on the loop that made them."""

    def __init__(self, rag: Any, running: asyncio.AbstractEventLoop | None = None) -> None:
        self._lightrag = require("lightrag", "lightrag")
        check_kind(rag, self._lightrag.LightRAG, "a LightRAG")
        self._rag = rag
        own = getattr(rag, "_owning_loop", None)
        if own is None:
            raise InputError("This LightRAG is not ready. Await its initialize_storages() first.")
        if own.is_closed():
            own = running or self._lightrag.utils.always_get_an_event_loop()
        self._loop: asyncio.AbstractEventLoop = own
        self._driving = threading.Lock()
        self._driven_by_us = not own.is_running()
        self.ended = threading.Event()

    def model(self) -> FrameworkModel:
        """The model that answers queries."""
        model = FrameworkModel(self._rag.llm_model_name, self._answer)
        role = self._rag.get_llm_role_config("query")
        model.shown_name = role["model"] or self._model_name()
        model.concurrency = 1 if self._driven_by_us else role["max_async"]
        return model

    def explain(
        self,
        question: str,
        param: Any,
        system_prompt: str | None,
        answer: str | None,
        options: Mapping[str, Any],
    ) -> Explanation:
        """Retrieve once, then edit the prompt."""
        question, param = check_question(question), param or self._lightrag.QueryParam()
        check_kind(param, self._lightrag.QueryParam, "a QueryParam as the third argument")
        if param.mode == "bypass":
            raise InputError(
                'The mode "bypass" retrieves nothing, so there is nothing to explain. Choose '
                "another mode."
            )
        preview = replace(param, only_need_prompt=True, only_need_context=False, stream=False)
        result = self._query(question, preview, system_prompt)
        system, found, asked = result["llm_response"]["content"].rpartition(_BEFORE_QUESTION)
        if not found:
            raise InputError("LightRAG retrieved nothing, so it asks no model. Try another mode.")
        trace = {
            "question": question,
            "answer": answer,
            "order": "rank",
            "evidence": _evidence(system, result["data"]),
            "messages": [
                {"role": "system", "content": system},
                *param.conversation_history,
                {"role": "user", "content": asked},
            ],
        }
        return explain_with(self.model(), trace, options)

    def _model_name(self) -> str:
        """`llm_model_name` has a default whatever the model is, and is not the query role's."""
        function = self._query_function()
        is_set = self._rag.llm_model_name != self._lightrag.LightRAG.llm_model_name
        if is_set and function is self._rag.llm_model_func:
            return str(self._rag.llm_model_name)
        if isinstance(function, partial):
            bound = (*function.args[:1], function.keywords.get("model"))
            if name := next((name for name in bound if isinstance(name, str)), None):
                return name
            function = function.func
        return str(getattr(function, "__name__", type(function).__name__))

    def _query_function(self) -> Any:
        return self._rag._role_llm_states["query"].raw_func

    def _answer(self, prompt: Messages) -> Written:
        """Asks the model itself. A query reads the answer cache, whose key lacks the context."""
        utils, function = self._lightrag.utils, self._query_function()
        system = prompt[0].content if prompt[0].role == "system" else None
        history = [message.to_request() for message in prompt[system is not None : -1]]
        options = {"system_prompt": system, "history_messages": history, "stream": False}
        usage = utils.TokenTracker()
        # Other functions may hand what they do not know to a client, which refuses it.
        if getattr(getattr(function, "func", function), "__module__", "") in _COUNTING_BINDINGS:
            options["token_tracker"] = usage
        ask = self._rag.role_llm_funcs["query"]
        try:
            text = self._wait(lambda: ask(prompt[-1].content, enable_cot=True, **options))
        except self._lightrag.exceptions.EmptyTruncatedResponseError:
            text = utils.TruncatedResponse("")
        ended = not utils.is_truncated_response(text)
        return Written(text, usage.prompt_tokens, usage.completion_tokens, ended)

    def _query(self, text: str, param: Any, system_prompt: str | None) -> Any:
        try:
            result = self._wait(lambda: self._rag.aquery_llm(text, param, system_prompt))
        except ValueError as error:
            raise InputError(f"LightRAG does not take this question: {error}") from error
        # LightRAG returns a failure instead of raising it.
        if result["llm_response"]["content"] is None and result.get("status") == "failure":
            raise ServiceError(f"LightRAG failed ({result['message']}). Check its models.")
        return result

    def _wait(self, start: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        running = None
        with suppress(RuntimeError):
            running = asyncio.get_running_loop()
        if running is self._loop or (running and self._driven_by_us):
            raise InputError(
                "LightRAG cannot work while its event loop waits for us. Await aexplain_lightrag, "
                "or for verify, asyncio.to_thread(kg_explain.verify, ...)."
            )
        if self._driven_by_us:
            with self._driving:
                return self._loop.run_until_complete(start())
        if not self.ended.is_set():
            future = asyncio.run_coroutine_threadsafe(start(), self._loop)
            while not self.ended.is_set() and self._loop.is_running():
                if wait([future], _POLL_SECONDS).done or future.cancelled():
                    return future.result()
            future.cancel()
        raise ServiceError("The explanation was cancelled, or LightRAG's event loop stopped.")


def _evidence(system: str, data: Mapping[str, Any]) -> list[Item]:
    """The prompt's own lines, since the returned data omits some of what they hold."""
    entities = {row["entity_name"]: row for row in data.get("entities", ())}
    relations = {frozenset((r["src_id"], r["tgt_id"])): r for r in data.get("relationships", ())}
    chunks = {row["content"]: row for row in data.get("chunks", ())}
    by_id = {row["chunk_id"]: row for row in chunks.values()}
    described, related, quoted = [], [], []
    for line, row in _json_lines(system):
        if stored := entities.get(row.get("entity")):
            about = {"predicate": "description", "object": row.get("description")}
            item = {"subject": row["entity"], **about, "sources": _sources(stored, by_id)}
            described.append({**item, "text": line})
        elif stored := relations.get(frozenset((row.get("entity1"), row.get("entity2")))):
            # An edge has no predicate; its keywords are the nearest thing.
            predicate = ", ".join(_values(stored["keywords"])) or NO_RELATION
            item = {"subject": row["entity1"], "predicate": predicate, "object": row["entity2"]}
            related.append({**item, "text": line, "sources": _sources(stored, by_id)})
        elif stored := chunks.get(row.get("content")):
            reference = row.get("reference_id") or None
            quoted.append({"text": line, "sources": [_source(stored)], "reference": reference})
    return taking_turns([described, related, quoted])


def _json_lines(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in text.split("\n"):
        if line.startswith(('{"entity', '{"reference_id')):
            with suppress(ValueError):
                yield line, json.loads(line)


def _sources(stored: Mapping[str, Any], chunks: Mapping[str, Any]) -> list[Item]:
    """The retrieved chunks behind a row, then any other file that it came from."""
    ids = _values(stored["source_id"])
    sources = [_source(chunks[chunk_id]) for chunk_id in ids if chunk_id in chunks]
    seen = {_NO_FILE, *(source["document"] for source in sources)}
    sources += [{"document": name} for name in _values(stored["file_path"]) if name not in seen]
    return sources or [{"document": chunk_id} for chunk_id in ids]


def _source(chunk: Mapping[str, Any]) -> Item:
    document = chunk["chunk_id"] if chunk["file_path"] == _NO_FILE else chunk["file_path"]
    return {"document": document, "locator": chunk["chunk_id"], "passage": chunk["content"]}


def _values(joined: str | None) -> list[str]:
    return list(dict.fromkeys(filter(None, (joined or "").split(_JOINER))))
