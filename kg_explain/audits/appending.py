"""Adding runs to an audit, each once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.questions import Item


def appended(folder: AuditFolder, items: Sequence[Item]) -> tuple[list[Item], dict[str, Item]]:
    """The items under the ids that they have in the audit, and then all its items by key.

    A run that failed, or whose log was cut, gives way to a later one with its id.
    """
    held = folder.items() if folder.exists else {}
    by_digest = {item.digest: key for key, item in held.items()}
    by_id = {item.id: key for key, item in held.items()}
    given = []
    for item in items:
        key = by_digest.get(item.digest) or (item.key if item.key in held else None)
        if key is not None:
            own = replace(item, id=held[key].id)
            if own.key == key or folder.finished(key):
                given += [own] if own.key == key else []
                continue
            del held[by_id.pop(own.id)]
        name = item.id if item.is_named else f"run-{item.digest[:8]}"
        if name in by_id and item.is_named and _gives_way(folder, by_id[name]):
            del held[by_id.pop(name)]
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        own = replace(item, id=next(free for free in names if free not in by_id))
        held[own.key], by_id[own.id] = own, own.key
        given.append(own)
    return given, held


def _gives_way(folder: AuditFolder, key: str) -> bool:
    result = folder.result(key)
    return result is not None and bool(result.error or result.logged.cut)
