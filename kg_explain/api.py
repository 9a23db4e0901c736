"""The functions that users call."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.inputs import Inputs, recording_inputs
from graph_store.opening import open_graph
from graph_store.store import Store
from kg_explain.analyses.running import AnalysedRun, analyse_with
from kg_explain.document.explanation import Explanation
from kg_explain.document.loading import load
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_question, prepare_trace, retrieved_trace
from kg_explain.pipeline.restore import explainer_for, restore_query
from kg_explain.pipeline.run import Progress
from kg_explain.runtime.kept import LastUsed
from kg_explain.settings import Settings
from kg_explain.traces.items import checked_text
from kg_explain.traces.trace import Trace, check_question, read_log, read_trace
from kg_explain.traces.values import scrubbed
from kg_explain.verification.checks import Verification, verify_prepared

TraceLike = Mapping[str, Any] | Sequence[Any] | str | os.PathLike[str]

_last_graph: LastUsed[tuple[Store, Inputs]] = LastUsed()


def explain(
    question: str | None = None,
    *,
    graph: Any = None,
    evidence: Iterable[Any] | None = None,
    answer: str | None = None,
    trace: TraceLike | None = None,
    retriever: Callable[[str], Any] | None = None,
    generator: Any = None,
    same: str | Callable[[str, str], bool] | None = None,
    **options: Any,
) -> Explanation:
    """Explain the answer to one question. Give one of `graph`, `evidence`, `trace`, `retriever`.

    Args:
        question: With a trace, needed only to pick one of several runs.
        graph: Whatever `open_graph` takes or returns. Beside another source of facts, it links
            passages to its entities. A logged answer with no context is read against it.
        evidence: Triples, passages, or objects as in a trace.
        answer: What your system said. It is explained in place of a new answer.
        trace: A log in any format, or its file.
        retriever: A function from the question to evidence.
        generator: A function `(question, facts) -> str`. Without it, `model` answers.
        same: When two answers are the same: a name as for `--same`, or a function of the two.
        **options: Those of the command line: `depth`, `budget`, `seed`, `model`, `base_url`, ...

    The models and the graph file that were used last stay loaded, until their files change.

    Example:
        >>> def first_object(question, facts):
        ...     return facts[0].object if facts else "unknown"
        >>> facts = [("Lumo", "based in", "Ostby")]
        >>> explain("Where is Lumo based?", evidence=facts, generator=first_object)
        <Explanation 'Where is Lumo based?': 'Ostby', grounded>
    """
    given = {"evidence": evidence, "trace": trace, "retriever": retriever}
    sources = [name for name, value in given.items() if value is not None]
    if len(sources) > 1:
        raise InputError(f"Both {sources[0]} and {sources[1]} were given. Leave one out.")
    if evidence is not None:
        trace = {"question": question, "evidence": evidence}
    with explainer_of(graph, generator, retriever, same, options) as explainer:
        return explain_prepared(explainer, prepare(explainer, question, trace, answer))


def verify(
    explanation: Explanation | str | os.PathLike[str],
    *,
    generator: Any = None,
    base_url: str | None = None,
    checker_url: str | None = None,
    same: Callable[[str, str], bool] | None = None,
    extra_body: Mapping[str, Any] | str | None = None,
    max_new_tokens: int | None = None,
) -> Verification:
    """Run an explanation's claims again, past every cache, and say which hold.

    A local model is loaded by the name in the document, which holds no address and no function.

    Args:
        explanation: An explanation, or its saved file.
        generator: The function that answered, if one did.
        base_url: The model's server, if it is hosted.
        checker_url: The checker's server, if it is hosted.
        same: Your own test of sameness, if one was used.
        extra_body, max_new_tokens: In place of the saved ones, of which only the harmless are sent.

    Example:
        verify("run.json", base_url="http://localhost:11434/v1").holds
    """
    if not isinstance(explanation, Explanation):
        explanation = load(explanation)
    explainer = explainer_for(
        explanation,
        generator=generator,
        same=same,
        base_url=base_url,
        checker_url=checker_url,
        extra_body=extra_body,
        max_new_tokens=max_new_tokens,
    )
    return verify_prepared(explanation, restore_query(explainer, explanation))


def analyse(
    explanation: Explanation | str | os.PathLike[str],
    kind: str,
    *,
    graph: Any = None,
    generator: Any = None,
    base_url: str | None = None,
    checker_url: str | None = None,
    same: Callable[[str, str], bool] | None = None,
    extra_body: Mapping[str, Any] | str | None = None,
    max_new_tokens: int | None = None,
    **options: Any,
) -> Explanation:
    """Run one analysis, and return a new explanation with the section `kind` filled in.

    Args:
        explanation: An explanation, or its saved file.
        kind: One of those that `kg-explain analyse --help` lists, such as conflicts or repair.
        graph: Where additions, aliases and replacement values come from.
        generator, base_url, checker_url, same, extra_body, max_new_tokens: As for `verify`.
        **options: Those of the command line: `unit`, `target`, `budget` (further calls), `claim`
            (one claim of a long answer, by index or words), ... Rules also take `predicate`, a
            function of the answer.

    Example:
        analyse("run.json", "counterfactuals", unit="source").counterfactuals
    """
    if not isinstance(explanation, Explanation):
        explanation = load(explanation)
    with opened(graph) as store:
        explainer = explainer_for(
            explanation,
            generator=generator,
            store=store,
            same=same,
            base_url=base_url,
            checker_url=checker_url,
            extra_body=extra_body,
            max_new_tokens=max_new_tokens,
        )
        return analyse_with(explainer, explanation, kind, **options)


def explain_prepared(
    explainer: Explainer,
    prepared: PreparedQuery,
    progress: Progress | None = None,
    on_proof: Callable[[Explanation], None] | None = None,
) -> Explanation:
    """The finished explanation of a prepared question.

    Args:
        explainer: The settings and the models.
        prepared: The question and its evidence.
        progress: Told of each stage and each request.
        on_proof: Gets an early explanation, if more calls are still to come.
    """
    run = AnalysedRun(explainer, prepared, progress)
    run.prove()
    if on_proof is not None and run.plan.asks_more:
        on_proof(run.document())
    run.measure()
    run.deepen()
    return run.document()


def prepare(
    explainer: Explainer, question: str | None, trace: TraceLike | None, answer: str | None = None
) -> PreparedQuery:
    """The evidence and prompt for a question, or for a trace or its file."""
    if trace is None and answer is None:
        return prepare_question(explainer, question or "")
    if trace is not None:
        found = _read_trace(trace, question)
    elif explainer.retriever is not None:
        found = retrieved_trace(explainer.retriever, check_question(question), answer=None)
    else:
        found = read_log({"question": question, "answer": answer})
    own = found.answer if answer is None else scrubbed(checked_text(answer, "The answer"))
    if found.answer not in (None, own):
        raise InputError("Both the trace and `answer` give an answer. Leave one out.")
    return prepare_trace(explainer, replace(found, answer=own))


def _read_trace(trace: TraceLike, question: str | None) -> Trace:
    if isinstance(trace, str | os.PathLike):
        return read_trace(trace, question)
    if question is not None and isinstance(trace, Mapping):
        if trace.get("question") not in (None, question):
            raise InputError("The trace is of another question. Leave the question out.")
        trace = {**trace, "question": question} if "evidence" in trace else trace
    return read_log(trace, question)


@contextmanager
def explainer_of(
    graph: Any, generator: Any, retriever: Any, same: Any, options: Mapping[str, Any]
) -> Iterator[Explainer]:
    """An explainer from arguments as a user gives them, checked before the graph is opened."""
    own_same = same if callable(same) else None
    settings = Settings.of(same=None if own_same else same, **options)
    with opened(graph) as store:
        yield Explainer(
            settings, store=store, generator=generator, retriever=retriever, same=own_same
        )


@contextmanager
def opened(graph: Any) -> Iterator[Store | None]:
    """The graph as a store. The last file read stays open; a connection made here is closed."""
    if graph is None or isinstance(graph, Store):
        yield graph
    elif isinstance(graph, str | os.PathLike) and "://" not in os.fspath(graph):
        key = (os.fspath(graph), Path(graph).absolute())
        yield _last_graph.get(key, lambda: _read(graph), lambda held: held[1].are_unchanged())[0]
    else:
        with closing(open_graph(graph)) as store:
            yield store


def _read(path: str | os.PathLike[str]) -> tuple[Store, Inputs]:
    with recording_inputs() as inputs:
        return open_graph(path), inputs
