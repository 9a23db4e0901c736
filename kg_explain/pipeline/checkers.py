"""Which checker the settings ask for."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from graph_store.errors import InputError
from kg_explain.answers.checkers.chat.checker import ChatChecker
from kg_explain.answers.checkers.chat.probe import PROBE_TOKENS, ProbedChecker, probe
from kg_explain.answers.checkers.local.checker import LocalChecker
from kg_explain.answers.checkers.local.model import entailment_model
from kg_explain.answers.findings import Checker
from kg_explain.answers.labels import Labels
from kg_explain.generators.cache import CallCache
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.failures import CHECKER_FLAGS, GENERATOR_FLAGS
from kg_explain.settings import DEFAULT_CHECKER, LOCAL_CHECKER, Settings

_CHECKER_SECONDS = 300
"""A checker writes far more than most answers hold."""


def checker_kind(settings: Settings) -> Literal["local", "named", "generator"]:
    """On this machine, a chat model that the user named, or the generator's own model."""
    if settings.checker_url is not None:
        if settings.checker == LOCAL_CHECKER:
            raise InputError("--checker local needs no server. Leave out --checker-url.")
        return "named"
    # A cap on tokens counts the generator's alone, so nothing else may spend there unasked.
    is_free = settings.checker is None and settings.token_cap is None
    return "generator" if settings.base_url and is_free else "local"


def checker_of(
    settings: Settings,
    cache: CallCache | None,
    load: Callable[..., Any],
    labels: Labels | None = None,
) -> Checker:
    """A checker for one question. `load` makes each model once, when it is first needed."""
    kind = checker_kind(settings)
    name = None if settings.checker == LOCAL_CHECKER else settings.checker
    local = LocalChecker(name, lambda model: load(entailment_model, model, settings.device), cache)
    if kind == "local":
        return local
    chat = ChatChecker(_chat_model(settings, settings.checker_max_tokens, load), cache, labels)
    if kind == "named":
        return chat
    brief = _chat_model(settings, min(PROBE_TOKENS, settings.checker_max_tokens), load)
    return ProbedChecker(partial(load, probe, brief, cache), chat, local)


def checker_in_words(settings: Settings) -> str:
    """Who will read the answers, for a dry run."""
    name = DEFAULT_CHECKER if settings.checker in (None, LOCAL_CHECKER) else settings.checker
    return {
        "local": f"{name}, on this machine",
        "named": f"{settings.checker or 'the model'} at --checker-url",
        "generator": f"{settings.model or 'the model'} at --base-url, if it passes a small trial "
        "(--checker local keeps it on this machine)",
    }[checker_kind(settings)]


def chat_checker_name(settings: Settings) -> str | None:
    """The model of the checker's own server, which is asked if the user named none."""
    is_named = checker_kind(settings) == "named"
    return _chat_model(settings, 1, lambda load, *a, **k: load(*a, **k)).name if is_named else None


def is_generators_model(settings: Settings) -> bool:
    """Whether a chat checker would be the very model that generates."""
    named = (settings.checker_url, settings.checker or settings.model)
    return settings.checker_url is None or named == (settings.base_url, settings.model)


def _chat_model(settings: Settings, limit: int, load: Callable[..., Any]) -> HostedModel:
    is_own, url = is_generators_model(settings), settings.checker_url or settings.base_url
    flags = CHECKER_FLAGS if settings.checker_url else GENERATOR_FLAGS
    # The generator's key goes only to the generator's server.
    if url == settings.base_url:
        flags = flags._replace(key=GENERATOR_FLAGS.key)
    has_timeout = "timeout" in settings.model_fields_set
    model: HostedModel = load(
        HostedModel,
        url,
        settings.model if is_own else settings.checker,
        concurrency=settings.concurrency,
        timeout=settings.timeout if has_timeout else _CHECKER_SECONDS,
        max_new_tokens=limit,
        extra_body=json.dumps((settings.extra_body or {}) if is_own else {}),
        flags=flags,
    )
    return model
