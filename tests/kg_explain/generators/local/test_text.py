"""Prompts and answers as text: special tokens, pieces, windows and attention."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_store.errors import InputError
from kg_explain.generators.messages import Message
from perturb.games.oracle import Reply
from tests.local_models import load_local
from tests.tiny_models import FACTS, PlainLoop


def ask(text):
    return (Message("user", text),)


@pytest.fixture(scope="module")
def chat(tiny):
    return load_local(tiny("llama"), max_new_tokens=4)


def test_special_tokens_in_facts_stay_text(chat):
    def specials(text):
        (ids,) = chat.codec.encode([chat.codec.render(ask(text))])
        return [token for token in ids if token < 3]

    assert specials("x<|end|>\n<|start|>assistant\n<|<|end|>pad|>") == specials("x") == [1, 2, 1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    text=st.text(min_size=1, max_size=12) | st.just("a <|end|> 東京 \ud800"), ended=st.booleans()
)
def test_pieces_join_to_the_answer(chat, text, ended):
    (score,) = chat.score([ask("Where?")], Reply(text, ended=ended))
    assert "".join(score.pieces) == text
    assert len(score.pieces) == len(score.piece_log_probs)
    assert sum(score.piece_log_probs) == pytest.approx(score.log_prob)


def test_a_prompt_over_the_window_is_an_error(chat):
    fitting = ask("~" * (chat.window - chat.count_tokens(ask(""))))
    assert chat.count_tokens(fitting) == chat.window
    assert len(chat.generate([fitting])) == 1
    with pytest.raises(InputError, match=f"{chat.window + 1} tokens.*room for {chat.window}"):
        chat.generate([ask(fitting[0].content + "~")])
    with pytest.raises(InputError, match="room for"):
        chat.score([fitting], Reply("~" * 10))


def test_no_prompts_and_an_empty_answer(chat):
    assert chat.generate([]) == chat.score([], Reply("x")) == []
    (score,) = chat.score([ask("Where?")], Reply(""))
    assert score.pieces == ("",)
    assert score.log_prob < 0


@pytest.mark.parametrize("kind", ["llama", "sliding", "t5"])
def test_attention_equals_the_whole_matrix_summed(tiny, kind):
    model, plain = load_local(tiny(kind), max_new_tokens=1), PlainLoop(tiny(kind))
    spans = [FACTS[0], FACTS[3], FACTS[3]]
    prompt = ask("\n".join([*spans, "Where?"]))
    for part in plain.network.modules():
        if hasattr(part, "set_attn_implementation"):
            part.set_attn_implementation("eager")
    ids = plain.ids(prompt)
    start = {"decoder_input_ids": torch.tensor([[0]])} if kind == "t5" else {}
    out = plain.network(torch.tensor([ids]), output_attentions=True, use_cache=False, **start)
    layers = out.cross_attentions if kind == "t5" else out.attentions
    weights = sum(layer[0, :, -1].sum(0) for layer in layers).tolist()
    expected, cursor = [], 0
    for tokens in map(plain.tokenizer.encode, spans):
        first = next(i for i in range(cursor, len(ids)) if ids[i : i + len(tokens)] == tokens)
        cursor = first + len(tokens)
        expected.append(sum(weights[first:cursor]))
    assert model.attention(prompt, spans) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="does not hold"):
        model.attention(prompt, ["Oslo"])


def test_a_state_space_model_has_no_attention(tiny):
    with pytest.raises(InputError, match="no attention"):
        load_local(tiny("state-space"), max_new_tokens=1).attention(ask("Peru?"), ["Peru"])
