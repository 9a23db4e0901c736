"""DeepEval's test cases, as a data set or a test run saves them."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats.evaluation import trace_of
from kg_explain.traces.formats.run import Numbered

_NAMES = {
    "question": ("input",),
    "retrieved": ("retrieval_context", "retrievalContext"),
    "answer": ("actual_output", "actualOutput"),
    "answers": ("expected_output", "expectedOutput"),
}


def recognises(record: Any) -> bool:
    """Whether the record has a name that only DeepEval uses."""
    own = {*_NAMES["retrieved"], *_NAMES["answer"]}
    return isinstance(record, dict) and bool(own & record.keys())


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each test case. Its `context` is what should have been retrieved."""
    return ((line, trace_of(record, _NAMES)) for line, record in records)
