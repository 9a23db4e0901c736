"""The real LightRAG, with its answer cache on."""

import asyncio
import runpy
import sys
from contextlib import asynccontextmanager
from functools import partial

import pytest

import kg_explain
from graph_store.errors import InputError, ServiceError
from kg_explain.adapters import aexplain_lightrag, explain_lightrag, generator_of
from tests.chat_server import ChatServer, chat, error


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
            return e, check, stale, await aexplain_lightrag(rag, app.QUESTION, param, answer=stale)

    e, check, stale, edited = asyncio.run(scenario())
    assert prompts[1] == prompts[0]
    assert (e.answer, e.verdict, e.proof.answer_without_necessary) == (
        "Griffith",
        "grounded",
        "Oslo",
    )
    assert check
    assert (stale, edited.verdict, edited.proof.regenerated_answer) == (
        "Griffith",
        "unstable",
        "Oslo",
    )
    assert "LightRAG's answer cache" in edited.proof.reason
    # A function of the user's counts nothing, so its tokens are estimated.
    assert e.cost.estimated
    assert e.cost.input_tokens == pytest.approx(
        sum(map(len, prompts[1:][: e.cost.calls])) / 4, 0.05
    )
    assert e.cost.calls <= e.cost.output_tokens <= 2 * e.cost.calls


def explained_on(server, app, **options):
    """By LightRAG's own OpenAI binding."""
    from lightrag.llm.openai import openai_complete_if_cache

    model = partial(openai_complete_if_cache, "served", base_url=server.url, api_key="made-up")

    async def scenario():
        async with running(app, model=model) as rag:
            rag.llm_model_name = type(rag).llm_model_name
            return await aexplain_lightrag(rag, app.QUESTION, app.query_param(), **options)

    return asyncio.run(scenario())


def test_a_bindings_model_and_token_counts_are_recorded(app):
    with ChatServer(answer=app.complete) as server:
        e = explained_on(server, app, depth="quick")
    assert (e.setup.generator.name, e.verdict, e.notes) == ("served", "grounded", [])
    assert (e.cost.tokens, e.cost.output_tokens) == (server.tokens, len(server.requests))
    assert not e.cost.estimated


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (chat("Griffith, in", finish="length"), "stopped at the length limit"),
        (error(400, code="content_filter"), "refused 1 of the prompts (filtered)"),
    ],
)
def test_a_cut_or_filtered_reply_is_reported(app, reply, said):
    with ChatServer(script=lambda request: reply) as server:
        assert said in " ".join(explained_on(server, app, budget=1).notes)


def test_reasoning_that_leaves_no_answer_for_some_facts_does_not_end_the_run(app):
    def script(request):
        return None if "Griffith" in request.prompt else chat("", finish="length")

    with ChatServer(answer=app.complete, script=script) as server:
        e = explained_on(server, app, depth="quick")
    assert e.answer == "Griffith"
    assert "spent all its tokens on reasoning" in " ".join(e.notes)


def test_the_model_is_named_only_as_far_as_lightrag_knows_it(app):
    async def larger(prompt, **options):
        return "Griffith"

    async def scenario():
        async with running(app) as rag:
            names = [generator_of(rag).shown_name]
            await rag.aupdate_llm_role_config("query", model_func=larger)
            names.append(generator_of(rag).shown_name)
            rag.set_role_llm_metadata("query", model="large-2")
            return [*names, generator_of(rag).shown_name], generator_of(rag).identity

    assert asyncio.run(scenario()) == (
        ["flan-t5-base", "larger", "large-2"],
        {"name": "flan-t5-base"},  # As in the keys of existing caches.
    )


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
