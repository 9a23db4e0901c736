"""A conversation as a list of messages, whose last one may be the answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.run import Numbered
from kg_explain.traces.question import question_in
from kg_explain.traces.turns import chat_of, is_turn


def recognises(record: Any) -> bool:
    """Whether the record is a message, or a list of them."""
    is_message = is_turn(record) and "stop_reason" not in record
    return is_message or (isinstance(record, list) and any(map(is_turn, record)))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each list, and one for all the messages that stand alone."""
    alone = [(line, record) for line, record in records if not isinstance(record, list)]
    lists = [(line, record) for line, record in records if isinstance(record, list)]
    for line, messages in [*lists, *([(alone[0][0], [m for _, m in alone])] if alone else [])]:
        try:
            yield line, {"question": question_in(chat_of(messages)), "messages": messages}
        except InputError as error:
            yield line, error
