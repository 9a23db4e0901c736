"""The hint from attention gates, against finite differences on an untouched copy of the model."""

import pytest
import torch

import kg_explain
from graph_store.facts import make_fact
from kg_explain.generators.cache import CallCache
from kg_explain.generators.local import slopes
from kg_explain.generators.messages import Message
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.template import Template
from kg_explain.runtime import matrices
from perturb.games.oracle import Reply
from tests.local_models import load_local
from tests.tiny_models import FACTS, PlainLoop

SPANS = FACTS[:3]
PROMPT = (Message("user", "\n".join(["Facts:", *SPANS, "Capital of Peru?"])),)
ANSWER = Reply("Lima, Peru", ended=False)
GATES = [[0.1, 0.9, 0.5], [1.0, 0.3, 0.02]]


def dimmed_score(plain, gates):
    """One whole pass, in which the tokens after the facts pay each fact this share of attention."""
    tokenizer, ids = plain.tokenizer, plain.ids(PROMPT)
    answer = tokenizer.encode(" " * (not tokenizer.chat_template) + ANSWER.text)
    text = tokenizer.decode(ids)
    ends = torch.tensor([len(tokenizer.decode(ids[: at + 1])) for at in range(len(ids))])
    bounds = [(text.index(span), text.index(span) + len(span)) for span in SPANS]
    weights = torch.ones(len(ids) + len(answer), len(ids) + len(answer)).tril().double()
    after = int((ends <= bounds[-1][1]).sum())
    for (start, end), gate in zip(bounds, gates, strict=True):
        weights[after:, : len(ids)][:, (ends > start) & (ends <= end)] = gate
    with torch.no_grad():
        out = plain.network(torch.tensor([ids + answer]), attention_mask=weights.log()[None, None])
    return float(out.logits[0, len(ids) - 1 : -1].log_softmax(-1)[range(len(answer)), answer].sum())


@pytest.mark.parametrize("onednn", {False, torch.backends.mkldnn.is_available()})
@pytest.mark.parametrize("kind", ["llama", "gpt2"])
def test_slopes_equal_finite_differences(tiny, kind, onednn, monkeypatch):
    monkeypatch.setattr(matrices, "onednn_is_faster", lambda _: onednn)
    model, plain = load_local(tiny(kind), device="cpu"), PlainLoop(tiny(kind))
    plain.network.double()
    before = model.score([PROMPT], ANSWER)[0].log_prob
    found = model.slopes(PROMPT, SPANS, ANSWER, GATES)
    for gates, row in zip(torch.tensor(GATES).double(), found.rows, strict=True):
        steps = torch.diag(gates / 100)
        rises = [dimmed_score(plain, gates + s) - dimmed_score(plain, gates - s) for s in steps]
        assert row == pytest.approx((50 * torch.tensor(rises) / gates).tolist(), rel=0.01, abs=0.01)
    assert model.score([PROMPT], ANSWER)[0].log_prob == pytest.approx(before, abs=1e-4)
    model.forget()
    monkeypatch.setattr(slopes, "PASS_TOKENS", 1)
    singly = model.slopes(PROMPT, SPANS, ANSWER, GATES)
    assert singly.rows[1] == pytest.approx(found.rows[1], abs=1e-3)
    assert singly.tokens > found.tokens


def test_there_is_no_hint_where_it_cannot_be_had(tiny):
    assert load_local(tiny("t5")).slopes(PROMPT, SPANS, ANSWER, GATES) is None
    model = load_local(tiny("llama"))
    assert model.slopes(PROMPT, ["not", "in the", "prompt"], ANSWER, GATES) is None


def test_slopes_are_cached_and_keep_to_the_token_cap(tiny):
    model, facts = load_local(tiny("llama")), [make_fact(f"a{n}", "is", "b") for n in range(3)]

    def oracle(**options):
        return ModelOracle(model, Template(), "Why?", **options)

    first, second = (oracle(cache=CallCache()).slopes(facts, ANSWER, GATES) for _ in range(2))
    assert first.tokens > 0 and (second.rows, second.tokens) == (first.rows, 0)
    assert oracle(token_cap=first.tokens - 1).slopes(facts, ANSWER, GATES) is None


def test_an_explanation_pays_for_its_hint_within_the_budget(tiny):
    model = load_local(tiny("llama"), max_new_tokens=2)
    evidence = [(f"a{n}", "is", f"b{n}") for n in range(12)]
    found = kg_explain.explain("Why?", evidence=evidence, generator=model, budget=150)
    assert found.cost.calls == len(found.ledger.entries) + 4 <= 150
    assert kg_explain.verify(found, generator=model).holds
