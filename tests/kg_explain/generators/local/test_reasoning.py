"""A local model's reasoning is never its answer."""

import pytest

from graph_store.errors import ServiceError
from kg_explain.generators.messages import Message
from tests.local_models import load_local

PROMPT = (Message("user", "Where?"),)


def test_reasoning_that_a_template_opens_is_closed(tiny):
    codec = load_local(tiny("llama")).codec
    plain = codec.render(PROMPT)
    codec.tokenizer.chat_template += "{{ '<think>\\n' }}"
    assert codec.render(PROMPT) == plain + "<think>\n\n</think>\n\n"


def test_reasoning_that_a_model_opens_is_taken_off(tiny, monkeypatch):
    model = load_local(tiny("llama"), max_new_tokens=2)
    monkeypatch.setattr(model.codec, "decode", lambda *_: "<think>Lima?</think>\n\nParis")
    assert model.generate([PROMPT])[0].text == "Paris"
    monkeypatch.setattr(model.codec, "decode", lambda *_: "<think>Lima, or")
    with pytest.raises(ServiceError, match="Raise --max-new-tokens"):
        model.generate([PROMPT])
