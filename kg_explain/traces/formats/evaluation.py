"""The records of Ragas, DeepEval and benchmarks: a trace's keys under other names."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.calls import document_of
from kg_explain.traces.formats.run import Numbered
from kg_explain.traces.values import Record, as_record, literal

_QUOTED = re.compile(r"""(?s)"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_JOINT = re.compile(r"(?<=\S)\|(?=\S)")
_NAMES = {
    "question": ("user_input", "question", "input", "query"),
    "retrieved": ("retrieved_contexts", "contexts", "retrieval_context", "retrievalContext"),
    "answer": ("response", "answer", "actual_output", "actualOutput", "generated_answer"),
    "answers": (
        *("reference", "ground_truth", "ground_truths"),
        *("expected_output", "expectedOutput", "golden_answer"),
    ),
}
_DEEPEVAL = {"actual_output", "actualOutput"}


def recognises(record: Any) -> bool:
    """Whether the record has a name that only such tools use."""
    if not isinstance(record, dict):
        return False
    keys = record.keys()
    is_row = "context" in keys and not keys.isdisjoint(("question", "query"))
    is_own = not keys.isdisjoint(("messages", "prompt", "request"))
    return (is_row and not is_own) or not keys.isdisjoint(
        ("user_input", *_DEEPEVAL, *_NAMES["retrieved"])
    )


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each record."""
    return ((line, _trace(record)) for line, record in records)


def _trace(record: Record) -> Record | InputError:
    is_deepeval = bool(_DEEPEVAL & record.keys())
    if isinstance(turns := record.get("user_input"), list):
        # The conversation is over, so nothing answers a last word of the user's, such as "Thanks!".
        ends = [at for at, turn in enumerate(turns, 1) if as_record(turn).get("type") != "human"]
        turns = turns[: ends[-1]] if ends and "response" not in record else turns
        record = {**{k: v for k, v in record.items() if k != "user_input"}, "messages": turns}
    # DeepEval's `context` is what should have been retrieved.
    names = _NAMES | ({} if is_deepeval else {"retrieved": (*_NAMES["retrieved"], "context")})
    used = {
        key: next((n for n in spelt if record.get(n) is not None), None)
        for key, spelt in names.items()
    }
    trace = {key: value for key, value in record.items() if key not in used.values()}
    trace |= {key: record[name] for key, name in used.items() if name}
    if (contexts := trace.get("retrieved")) is None:
        name = "retrieval_context" if is_deepeval else "retrieved_contexts"
        lack = InputError(f'The record has no "{name}". Add what was retrieved.')
        return trace if "messages" in trace else lack
    return trace | {"retrieved": [*map(document_of, _listed(contexts, is_deepeval))]}


def _listed(contexts: Any, is_deepeval: bool) -> Sequence[Any]:
    if not isinstance(contexts, str):
        return contexts if isinstance(contexts, list | tuple) else [contexts]
    if re.match(r"\[['\"]", contexts):
        # A table's cell holds the list as Python writes it, or with no commas as NumPy does.
        return [literal(text.replace("\n", "\\n")) for text in _QUOTED.findall(contexts)]
    if isinstance(listed := literal(contexts), list):
        return listed
    return _JOINT.split(contexts) if is_deepeval else [contexts]
