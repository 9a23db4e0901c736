"""Values of a log, which may be absent, of another type, or JSON inside a string."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from graph_store.secrets import without_secrets

Record = Mapping[str, Any]

_DEEPEST = 8


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, however often encoded; else the value."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            break
    return value


def literal(text: str) -> Any:
    """The value that JSON or a Python literal spells; None if it is neither."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def unwrapped(value: Any) -> Any:
    """A value without the type that SPARQL wraps it in."""
    is_term = isinstance(value, Mapping) and {"type", "value"} <= value.keys()
    return value["value"] if is_term else value


def cells_of(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each value of a record under its column's name. A nested one is `outer.inner`."""
    value = unwrapped(value)
    if isinstance(value, Mapping) and len(path) < _DEEPEST:
        for name, inner in value.items():
            yield from cells_of(inner, (*path, as_string(name)))
    elif isinstance(value, list | tuple) and len(path) < _DEEPEST:
        for inner in value:
            yield from cells_of(inner, (*path, "") if isinstance(inner, list | tuple) else path)
    else:
        yield ".".join(filter(None, path)), as_string(None if value is None else str(value))


def as_record(value: Any) -> Record:
    """The value if it is an object, or else an empty one."""
    value = decoded(value)
    return value if isinstance(value, Mapping) else {}


def as_list(value: Any) -> list[Any]:
    """The value if it is a list, or else an empty one."""
    value = decoded(value)
    return list(value) if isinstance(value, list | tuple) else []


def as_string(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    if value is not None and not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, default=str)
    # Half of a surrogate pair could be neither tokenised nor saved.
    return str(value or "").encode(errors="replace").decode()


def first(record: Record, *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    return next((record[key] for key in keys if record.get(key) is not None), None)


def is_cut_json(value: Any) -> bool:
    """Whether a text opens as a JSON object, or a list of them, and does not parse."""
    is_opened = isinstance(value, str) and re.match(r'\s*(?:\[\s*){0,2}\{\s*"', value)
    return bool(is_opened) and isinstance(decoded(value), str)


def scrubbed(value: Any) -> Any:
    """The value with the secrets in all of its texts hidden."""
    if isinstance(value, dict):
        return {key: scrubbed(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(scrubbed, value))
    return without_secrets(value) if isinstance(value, str) else value
