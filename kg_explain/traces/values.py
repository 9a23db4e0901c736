"""Values of a log, which may be absent, of another type, or JSON inside a string."""

import json
from collections.abc import Mapping
from typing import Any

Record = Mapping[str, Any]


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, however often encoded; else the value."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            break
    return value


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
