"""Replaying every answer of an audit whose evidence a change touches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from graph_store.errors import InputError, ServiceError
from graph_store.store import Store
from kg_explain.api import opened
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.impact.change import Matches, Removal
from kg_explain.audits.impact.question import Replay
from kg_explain.audits.impact.replies import Replies
from kg_explain.audits.impact.setting import audited_graph, explainer_like
from kg_explain.audits.impact.shapes import Impact, TouchedQuestion
from kg_explain.audits.result import Result
from kg_explain.pipeline.checkers import checker_kind
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_evidence, prepare_trace, retrieved_trace
from kg_explain.pipeline.prompt_facts import with_only_facts
from kg_explain.pipeline.restore import replaying, restore_query
from kg_explain.retrieval.result import Retrieval

IMPACT_VERSION = 1
_FAILURES_IN_A_ROW = 3
_BLIND = "so it is not known what would have been retrieved instead"
_GRAPH_GONE = "The audited graph is on a server, or its file has moved or changed."
_NOTES = {
    "logged": f"The logged prompts were edited, {_BLIND}.",
    "no graph": f"The stored prompts were edited, {_BLIND}. To retrieve again, give the graph "
    "with --graph.",
    "no model": "No model was asked. Answers that would lose their support are untested, and those "
    "that keep it are counted as unchanged. To test them, give --base-url or --model, or from "
    "Python the generator.",
    "other retriever": "An earlier release retrieved the audit's evidence, so some of it may "
    "differ for that reason alone. Audit again to rule that out.",
}


def impact(
    audit: str | os.PathLike[str],
    *,
    without_source: str | Iterable[str] | None = None,
    without_fact: Any = None,
    merge: Any = None,
    fixes: str | os.PathLike[str] | None = None,
    graph: Any = None,
    retriever: Callable[[str], Any] | None = None,
    generator: Any = None,
    same: str | Callable[[str, str], bool] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> Impact:
    """Say which answers of an audit change without some sources or facts, or over a new graph.

    The model is the audit's: a server needs `base_url`, and a function `generator`. With neither,
    or with `depth="read"`, none is asked. The same call resumes a stopped one.

    Args:
        audit: The audit's folder.
        without_source: A source's name, or several.
        without_fact: A triple, "S|P|O", or a list of those.
        merge: "A|B", or a list of those or of pairs. The entity A goes into B.
        fixes: The table of fixes that `check_graph` wrote.
        graph: The graph to retrieve from.
        retriever: Where your own function retrieved, the one to retrieve with now.
        progress: Told the questions done, and their total.
        generator, same, **options: As for `explain`.

    Returns:
        Question ids under `changed`, `unchanged`, `untested`, `fixed` and `broken`, and each
        touched answer before and after under `questions`.

    Example:
        impact("today", without_source="notes.md")["fixed"]
    """
    folder, removal = AuditFolder(audit), Removal.of(without_source, without_fact, merge, fixes)
    manifest = folder.manifest()
    keys = [key for key in manifest.keys if folder.finished(key)]
    is_built_in = manifest.settings.get("retriever") == "built-in"
    if not (removal or graph is not None or retriever):
        raise InputError("Name a change: --without-source NAME, --without-fact S|P|O or --graph.")
    if graph is not None and not is_built_in:
        raise InputError(
            "Your own system retrieved this audit's evidence, so it cannot be retrieved from "
            "another graph. Use --without-source or --without-fact, or log it again and compare."
        )
    if not keys:
        raise InputError(f"{audit} holds no finished question. Run the audit to its end.")
    sample = folder.explanation(keys[0])
    functions = {"generator": generator, "retriever": retriever, "same": same}
    explainer = explainer_like(manifest, sample, functions, options)
    with ExitStack() as stack:
        store = stack.enter_context(opened(graph))
        if store is None and is_built_in and retriever is None:
            store = stack.enter_context(audited_graph(manifest))
        is_new = graph is not None or retriever is not None
        replies = Replies(folder.path, explainer.cache_mark())
        replay = AuditReplay(folder, keys, explainer, removal, store, replies, retrieves_all=is_new)
        found = replay.impact(progress, store.name if store and graph is not None else None)
    # A function is known only by its name, which another may have next time.
    if not explainer.settings.cache or (generator and not explainer.settings.cache_id):
        replies.forget()
    return found


class AuditReplay:
    """The finished questions `keys` of an audit, with its system already set up."""

    def __init__(
        self,
        folder: AuditFolder,
        keys: Sequence[str],
        explainer: Explainer,
        removal: Removal,
        store: Store | None,
        replies: Replies,
        *,
        retrieves_all: bool = False,
    ) -> None:
        self.replies = replies
        self._folder, self._keys, self._explainer = folder, keys, explainer
        self._removal, self._retrieves_all = removal, retrieves_all or removal.adds_facts
        self._has_model = explainer.settings.depth != "read"
        self._ids: list[str] = []
        self._by_other_retriever = False
        self._matches = Matches(removal)
        if removal and store is not None:
            self._matches.add(store.facts())
        elif removal:
            for e in map(folder.explanation, keys):
                self._matches.add(fact.to_fact() for fact in (*e.evidence, *e.left_out))
        self._matches.check("the audit's evidence" if store is None else "the graph")
        self._store = self._matches.changed(store)
        self._retrieves = store is not None or explainer.retriever is not None

    def impact(
        self,
        progress: Callable[[int, int], None],
        graph: str | None = None,
        no_graph: str = _GRAPH_GONE,
    ) -> Impact:
        """Replay them all. `graph` names any new graph, and `no_graph` says why none is open."""
        touched, manifest = list(self._run(progress)), self._folder.manifest()
        seen = {question["id"]: question["outcome"] for question in touched}
        moves = [
            (q["id"], q["before"]["correct"], q["after"]["correct"])
            for q in touched
            if q["outcome"] == "changed" and q["after"]
        ]
        is_built_in = manifest.settings.get("retriever") == "built-in"
        return Impact(
            format_version=IMPACT_VERSION,
            change={
                "without_sources": list(self._removal.sources),
                "without_facts": [list(triple) for triple in self._removal.triples],
                "reversed_facts": [list(triple) for triple in self._removal.turned],
                "merges": [list(pair) for pair in self._removal.merges],
                "graph": graph,
            },
            changed=[i for i in self._ids if seen.get(i) == "changed"],
            unchanged=[i for i in self._ids if seen.get(i, "unchanged") == "unchanged"],
            untested=[i for i in self._ids if seen.get(i) == "untested"],
            fixed=[i for i, was, now in moves if was is False and now],
            broken=[i for i, was, now in moves if was and now is False],
            lost_side_claims=[q["id"] for q in touched if q["lost_claims"]],
            touched=len(touched),
            asked_model=self._has_model,
            retrieved_again=self._retrieves,
            calls=self.replies.calls,
            tokens=self.replies.tokens,
            notes=self._notes(
                is_built_in, no_graph, unfinished=len(manifest.keys) - len(self._keys)
            ),
            questions=touched,
        )

    def _run(self, progress: Callable[[int, int], None]) -> Iterator[TouchedQuestion]:
        """An entry for each answer whose prompt changes."""
        failures, answered = list[ServiceError](), 0
        for done, result in enumerate(filter(None, map(self._folder.result, self._keys))):
            progress(done, len(self._keys))
            self._ids.append(result.id)
            self._by_other_retriever |= result.by_earlier_retriever
            if (replay := self._replay(result)) is None:
                continue
            if not self._has_model:
                yield replay.without_model()
                continue
            try:
                yield replay.with_model(partial(self.replies.get, result.key))
                failures, answered = [], answered + 1
            except ServiceError as error:
                failures.append(error)
                if len(failures) == _FAILURES_IN_A_ROW:
                    break
                yield replay.record("untested", f"The call failed: {error}")
        if len(failures) == _FAILURES_IN_A_ROW or (failures and not answered):
            raise ServiceError(f"{failures[-1]} Run the same command to resume.")

    def _replay(self, result: Result) -> Replay | None:
        changing = self._matches.gone | self._matches.also_in_other_sources
        if not self._retrieves_all and changing.isdisjoint(use.id for use in result.facts):
            return None
        explanation, settings = self._folder.with_prompt(result.key), self._explainer.settings
        checker = explanation.setup.checker
        if checker and checker.kind == "hosted" and checker_kind(settings) == "local":
            raise InputError(f"{checker.name} checked this on a server. Give --checker-url.")
        explainer = replaying(self._explainer, explanation)
        old = restore_query(explainer, explanation)
        new = self._retrieved(result.question) if self._retrieves else self._edited(explainer, old)
        before, after = ([fact.text for fact in side.facts] for side in (old, new))
        # With no model there is no window, so nothing is left out of the new prompt.
        if before == after or (
            old.left_out and {*before, *(fact.text for fact in old.left_out)} == set(after)
        ):
            return None
        return Replay(result, old, new, self._explainer.compares_whole_answers)

    def _retrieved(self, question: str) -> PreparedQuery:
        explainer = self._explainer
        if explainer.retriever is not None:
            # Only its evidence is wanted, and depth read takes no trace without an answer.
            trace = retrieved_trace(explainer.retriever, question, answer="")
            return self._edited(explainer, prepare_trace(explainer, trace))
        explainer.encoder().embed_queries([question])  # So that its own failure is not passed over.
        try:
            retrieval = explainer.graph_retriever(self._store).retrieve(question)
        except InputError:  # What is left of the graph no longer matches the question.
            retrieval = Retrieval(())
        return prepare_evidence(explainer, question, self._narrowed(retrieval))

    def _edited(self, explainer: Explainer, old: PreparedQuery) -> PreparedQuery:
        kept = self._narrowed(old.retrieval)
        return prepare_evidence(explainer, old.question, kept, kept, old.logged_prompt)

    def _narrowed(self, retrieval: Retrieval) -> Retrieval:
        left = [self._removal.left_of(fact) for fact in retrieval.facts]
        kept = with_only_facts(retrieval, [index for index, fact in enumerate(left) if fact])
        return replace(kept, facts=tuple(filter(None, left)))

    def _notes(self, is_built_in: bool, no_graph: str, unfinished: int) -> list[str]:
        """What this replay could not see."""
        applies = {
            "logged": not self._retrieves and not is_built_in,
            "no graph": not self._retrieves and is_built_in,
            "no model": not self._has_model,
            "other retriever": self._store is not None and self._by_other_retriever,
        }
        texts = _NOTES | {"no graph": f"{no_graph} {_NOTES['no graph']}"}
        notes = [text for name, text in texts.items() if applies[name]]
        if kept := len(self._matches.also_in_other_sources):
            notes.append(f"Facts that stay because another source gives them too: {kept:,}.")
        if unfinished:
            notes.append(
                f"Questions left out because the audit did not finish them: {unfinished:,}."
            )
        return notes
