"""The real `PropertyGraphIndex`."""

import asyncio
import runpy

import pytest

import kg_explain
from graph_store.errors import InputError
from kg_explain.adapters import explain_llama_index, generator_of


@pytest.fixture
def app(example):
    return example("with_llama_index")


def test_triples_and_chunks_are_edited_in_the_engines_own_prompt(app, prompts):
    engine = app.build(app.SmallModel())
    engine.query(app.QUESTION)
    e = explain_llama_index(engine, app.QUESTION)
    assert prompts[0] == prompts[1] == prompts[2]
    assert (e.answer, e.verdict, e.left_out) == ("Griffith", "grounded", [])
    (edge,) = (fact for fact in e.evidence if fact.object == "Griffith")
    assert (edge.subject, edge.predicate) == ("Phillip Noyce", "place of birth")
    assert [source.document for source in edge.sources] == ["noyce.md"]
    assert {fact.kind for fact in e.evidence} == {"relation", "passage"}
    assert kg_explain.verify(e, generator=generator_of(engine))


def test_a_chat_model_inside_a_running_loop(app, prompts):
    class ChatModel(app.SmallModel):
        @property
        def metadata(self):
            return app.LLMMetadata(model_name="chat", is_chat_model=True)

    engine = app.build(ChatModel(), include_text=False)

    async def notebook():
        return explain_llama_index(engine, app.QUESTION, depth="quick")

    e = asyncio.run(notebook())
    assert prompts[0] == prompts[1]
    assert [message.role for message in e.setup.generator.messages] == ["system", "user"]
    assert {e.evidence[i].object for i in e.sufficient} == {"Phillip Noyce", "Griffith"}
    assert e.proof.connection_tested


@pytest.mark.parametrize("counts", [True, False])
def test_tokens_are_the_models_own_counts_or_else_estimated(app, prompts, counts):
    from openai.types import Completion

    class Counting(app.SmallModel):
        def complete(self, prompt, formatted=False, **options):
            raw = Completion.construct(
                choices=[{"finish_reason": "length"}],
                usage={"prompt_tokens": len(prompt.split()), "completion_tokens": 3},
            )
            return app.CompletionResponse(text=app.complete(prompt), raw=raw if counts else "?")

    e = explain_llama_index(app.build(Counting()), app.QUESTION, depth="quick")
    sent = prompts[1:]  # The first is the engine's own query.
    if counts:
        assert e.cost.input_tokens == sum(len(prompt.split()) for prompt in sent)
        assert e.cost.output_tokens == 3 * len(sent)
    else:
        assert e.cost.input_tokens == pytest.approx(sum(map(len, sent)) / 4, 0.02)
        assert len(sent) <= e.cost.output_tokens <= 2 * len(sent)
    assert e.cost.estimated != counts
    assert any("length limit" in note for note in e.notes) == counts


def test_only_one_prompt_can_be_explained(app):
    with pytest.raises(InputError, match="model calls"):
        explain_llama_index(app.build(app.SmallModel(), response_mode="accumulate"), app.QUESTION)
    with pytest.raises(InputError, match="as_query_engine"):
        explain_llama_index("engine", app.QUESTION)


def test_the_frameworks_model_is_cached_only_under_an_id(app, prompts):
    engine = app.build(app.SmallModel())

    def calls(**options):
        prompts.clear()
        explain_llama_index(engine, app.QUESTION, depth="quick", **options)
        return len(prompts)

    assert calls() == calls()
    assert calls(cache_id="a") == calls(cache_id="b") > calls(cache_id="a")


def test_the_example_runs(app, capsys):
    runpy.run_module("with_llama_index", run_name="__main__")
    assert "Griffith (grounded)" in capsys.readouterr().out
