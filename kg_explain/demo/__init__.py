"""A small graph of well-known facts, and questions that each show one kind of explanation.

The claims from `common-misconceptions.md` are false on purpose.
"""

from pathlib import Path
from typing import NamedTuple


class DemoQuestion(NamedTuple):
    """A question, and what its explanation shows with the default models."""

    shows: str
    question: str


QUESTIONS = (
    DemoQuestion("a two-hop chain", "Where was the director of Eraserhead born?"),
    DemoQuestion("a duplicated fact", "Who composed the music for Vertigo?"),
    DemoQuestion("a conflict", "Who directed The Third Man?"),
    DemoQuestion("an answer from memory", "What is the main language of Japan?"),
)


def graph_path() -> Path:
    """The bundled graph: a TSV file in which each fact has a document and a passage."""
    return Path(__file__).with_name("graph.tsv")


TRACE_NOTE = "The writer of this answer is a script, not a model. The company is invented."


def trace_path() -> Path:
    """The bundled log of a long answer, with a wrong count and an edge that its source denies."""
    return Path(__file__).with_name("trace.json")
