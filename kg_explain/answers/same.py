"""The kinds of sameness that a user can choose."""

from collections.abc import Callable
from functools import cache, partial

from graph_store.errors import InputError
from kg_explain.answers.blocks import final_text
from kg_explain.answers.reader import Reader, same_text
from kg_explain.answers.text import keys
from kg_explain.generators.messages import Message
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.oracle import GeneratorOracle
from kg_explain.retrieval.encoder import Encoder
from perturb.games.paths import named_nodes

Same = Callable[[str, str], bool]

_COSINE = 0.9
_JUDGE = (
    "Question: {question}\nFirst answer: {first}\nSecond answer: {second}\n\n"
    "Do the two answers say the same thing? Reply yes or no."
)


def choose_sameness(
    kind: str, reader: Reader, oracle: GeneratorOracle, encoder: Callable[[], Encoder]
) -> Same:
    """The test for one question. Answers that are equal as text are the same under every kind."""
    if kind == "text":
        return same_text
    if kind == "embedding":
        return or_equal_text(lambda *pair: _cosine(encoder(), *pair) >= _COSINE)
    if kind == "judge":
        if not isinstance(oracle, ModelOracle):
            raise InputError("A judge needs a model. With a function, pass your own as `same`.")
        return or_equal_text(lambda *pair: _judge(oracle, *pair))
    return or_equal_text(partial(_same_entities, reader) if kind == "entities" else reader.same)


def or_equal_text(same: Same) -> Same:
    """Ask `same` only of answers that differ, and only once."""
    return cache(lambda first, second: same_text(first, second) or bool(same(first, second)))


def by_user(same: Same) -> Same:
    """The user's own test, which decides alone unless two answers are one and the same text."""
    return cache(lambda first, second: first == second or bool(same(first, second)))


def _same_entities(reader: Reader, first: str, second: str) -> bool:
    ours, theirs = (
        named_nodes(reader.facts, final_text(answer)).keys() - reader.topic
        for answer in (first, second)
    )
    return bool(ours) and ours == theirs


def _cosine(encoder: Encoder, first: str, second: str) -> float:
    ours, theirs = encoder.embed_queries([first, second])
    return float(ours @ theirs)


def _judge(oracle: ModelOracle, first: str, second: str) -> bool:
    prompt = _JUDGE.format(question=oracle.question, first=first, second=second)
    return keys(oracle.ask((Message("user", prompt),)))[:1] == ("yes",)
