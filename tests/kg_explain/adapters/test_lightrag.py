"""The real LightRAG, with its answer cache on."""

import asyncio
import runpy
import sys
from contextlib import asynccontextmanager

import pytest

import kg_explain
from graph_store.errors import InputError, ServiceError
from kg_explain.adapters import aexplain_lightrag, explain_lightrag, generator_of


@pytest.fixture
def app(example):
    from lightrag.kg.shared_storage import finalize_share_data

    yield example("with_lightrag")
    finalize_share_data()


@asynccontextmanager
async def running(app, **options):
    rag = await app.build("rag", **options)
    try:
        yield rag
    finally:
        await rag.finalize_storages()


def test_the_answer_cache_cannot_hide_a_change(app, prompts):
    async def scenario():
        async with running(app) as rag:
            param = app.query_param()
            seen = await rag.aquery(app.QUESTION, param)
            e = await aexplain_lightrag(rag, app.QUESTION, param, answer=seen, depth="quick")
            check = await asyncio.to_thread(kg_explain.verify, e, generator=generator_of(rag))
            await rag.adelete_by_entity("Phillip Noyce")
            await rag.adelete_by_entity("Griffith")
            stale = await rag.aquery(app.QUESTION, param)
            return e, check, stale, await aexplain_lightrag(rag, app.QUESTION, param, budget=1)

    e, check, stale, edited = asyncio.run(scenario())
    assert prompts[1] == prompts[0]
    assert (e.answer, e.verdict, e.proof.answer_without_necessary) == (
        "Griffith",
        "grounded",
        "Oslo",
    )
    assert check
    assert (stale, edited.answer) == ("Griffith", "Oslo")


def test_entities_edges_and_chunks_are_evidence_with_their_sources(app):
    async def scenario():
        async with running(app) as rag:
            return await aexplain_lightrag(rag, app.QUESTION, app.query_param())

    e = asyncio.run(scenario())
    assert not e.left_out
    assert {fact.kind for fact in e.evidence} == {"description", "relation", "passage"}
    (edge,) = (f for f in e.evidence if f.kind == "relation" and "Griffith" in f.text)
    assert edge.predicate == "place of birth"
    assert [(s.document, s.passage) for s in edge.sources] == [app.FACTS[3][3:]]
    # The edge and its chunk say the same, so only removing both changes the answer.
    assert sorted(e.evidence[i].kind for i in e.necessary) == ["passage", "relation"]
    assert e.alignment.basis == "rank"


def test_a_script_needs_no_await(app, prompts):
    with asyncio.Runner() as runner:
        rag = runner.run(app.build("rag"))
        param = app.query_param()
        param.mode, param.conversation_history = "naive", [{"role": "user", "content": "Hello"}]
        e = explain_lightrag(rag, app.QUESTION, param, depth="quick")
        runner.run(rag.finalize_storages())
    assert [e.evidence[i].sources[0].document for i in e.sufficient] == ["films.md", "noyce.md"]
    assert [m.role for m in e.setup.generator.messages] == ["system", "user", "user"]


def test_a_failed_model_or_a_blocked_loop_is_an_error(app):
    async def broken(prompt, **options):
        raise OSError("unplugged")

    async def scenario():
        async with running(app, model=broken) as rag:
            with pytest.raises(ServiceError, match="unplugged"):
                await aexplain_lightrag(rag, app.QUESTION, app.query_param())
            with pytest.raises(InputError, match="Await aexplain_lightrag"):
                explain_lightrag(rag, app.QUESTION, app.query_param())

    asyncio.run(scenario())


def test_cancelling_stops_the_calls(app):
    calls = []

    async def slow(prompt, **options):
        calls.append(prompt)
        await asyncio.sleep(0.1)
        return "Griffith"

    async def scenario():
        async with running(app, model=slow) as rag:
            task = asyncio.create_task(aexplain_lightrag(rag, app.QUESTION, app.query_param()))
            while not calls and not task.done():
                await asyncio.sleep(0.01)
            task.cancel()
            await asyncio.sleep(0.6)

    asyncio.run(scenario())
    assert len(calls) == 1


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightrag", None)
    with pytest.raises(InputError, match=r'pip install "kg-explain\[lightrag\]"'):
        kg_explain.adapters.explain_lightrag(object(), "Why?")


def test_the_example_runs(app, capsys, tmp_path):
    runpy.run_module("with_lightrag", run_name="__main__")
    assert "Griffith (grounded)" in capsys.readouterr().out
    assert "<html" in (tmp_path / "lightrag.html").read_text(encoding="utf-8")
