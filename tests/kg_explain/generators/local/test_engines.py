"""Every engine against a plain loop over an untouched copy of the same model."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
import torch

from graph_store.errors import ServiceError
from kg_explain.generators.local import batches, prefixes, tree
from kg_explain.generators.messages import Message
from kg_explain.runtime import matrices
from perturb.games.oracle import Reply
from tests.local_models import load_local
from tests.tiny_models import FACTS, PlainLoop

ENGINES = {
    "llama": "prefix tree",
    "mistral": "prefix tree",
    "qwen2": "prefix tree",
    "qwen3": "prefix tree",
    "gpt2": "prefix tree",
    "sliding": "causal batches",
    "state-space": "causal batches",
    "alibi": "causal batches",
    "t5": "encoder-decoder batches",
    "bart": "encoder-decoder batches",
}
PROMPTS = [
    (Message("user", "\n".join(["Capital of Peru?", *kept])),)
    for size in (0, 2, 4, 5)
    for kept in combinations(FACTS, size)
]
ANSWER = Reply("Lima, Peru")


def log_probs(model, prompts=PROMPTS):
    return [score.log_prob for score in model.score(prompts, ANSWER)]


def texts(replies):
    return [(reply.text, reply.ended) for reply in replies]


@pytest.mark.parametrize("kind", ENGINES)
def test_scores_and_answers_equal_a_plain_loop(tiny, kind):
    model, plain = load_local(tiny(kind), max_new_tokens=6), PlainLoop(tiny(kind))
    assert model.engine.name == ENGINES[kind]
    ids = plain.tokenizer.encode(" " * (kind in ("gpt2", "state-space")) + ANSWER.text)
    stops = [token for token in range(len(plain.tokenizer)) if plain.ends_answer(token)]
    for prompt, score in zip(PROMPTS, model.score(PROMPTS, ANSWER), strict=True):
        rows = plain.log_probs(prompt, ids)
        expected = [*rows[range(len(ids)), ids].tolist(), float(rows[-1, stops].logsumexp(0))]
        assert score.piece_log_probs == pytest.approx(expected, abs=3e-4)
        assert score.log_prob == pytest.approx(sum(expected), abs=1e-3)
    expected = [plain.generate(prompt, 6) for prompt in PROMPTS[::2]]
    assert len(set(expected)) > 1
    # The second time round, drafts of the first answers are accepted.
    assert texts(model.generate(PROMPTS[::2])) == texts(model.generate(PROMPTS[::2])) == expected


@pytest.mark.parametrize("kind", ["llama", "gpt2", "sliding", "t5"])
def test_results_do_not_depend_on_order_batch_size_or_memory(tiny, kind, monkeypatch):
    model = load_local(tiny(kind), max_new_tokens=10)
    values, answers = log_probs(model), texts(model.generate(PROMPTS))
    monkeypatch.setattr(tree, "PASS_TOKENS", 7)
    monkeypatch.setattr(prefixes, "POOL_TOKENS", 40)
    monkeypatch.setattr(batches, "BATCH_ROWS", 3)
    monkeypatch.setattr(batches, "ENCODED_TOKENS", 50)
    cramped = load_local(tiny(kind), max_new_tokens=10)
    order = random.Random(0).sample(range(len(PROMPTS)), len(PROMPTS))
    for part in (order[:1], order[1:4], order[4:]):
        prompts = [PROMPTS[i] for i in part]
        assert texts(cramped.generate(prompts)) == [answers[i] for i in part]
        assert log_probs(cramped, prompts) == pytest.approx([values[i] for i in part], abs=1e-3)
    if kind == "llama":
        longest = max(map(model.count_tokens, PROMPTS))
        assert cramped.engine.prefixes.capacity < 1.5 * (longest + 20)


def test_the_tree_computes_each_distinct_prefix_once(tiny):
    model, plain = load_local(tiny("llama")), PlainLoop(tiny("llama"))
    answer = plain.tokenizer.encode(ANSWER.text)
    rows = [(*plain.ids(prompt), *answer) for prompt in PROMPTS]
    distinct = {row[:end] for row in rows for end in range(1, len(row) + 1)}
    assert sum(score.tokens for score in model.score(PROMPTS, ANSWER)) == len(distinct)
    assert model.score(PROMPTS[-1:], ANSWER)[0].tokens == len(answer) + 1
    model.forget()
    assert model.score(PROMPTS[-1:], ANSWER)[0].tokens == len(rows[-1])


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_tokens_are_those_processed_and_a_known_answer_takes_one_pass(tiny, kind):
    model = load_local(tiny(kind), max_new_tokens=12)
    passes = []
    for module in model.engine.network.modules():
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings > 300:
            module.register_forward_pre_hook(lambda _, ids: passes.append(ids[0].numel()))
    for prompt in PROMPTS[:4]:
        passes.clear()
        (reply,) = model.generate([prompt])
        assert reply.tokens == sum(passes) <= model.count_tokens(prompt) + model.answer_tokens
    model.forget()
    model.generate(PROMPTS[:1])
    passes.clear()
    model.generate(PROMPTS[:1])
    assert len(passes) == 1


def test_a_failed_pass_is_one_line_and_leaves_nothing_stale(tiny):
    model = load_local(tiny("llama"))
    expected = log_probs(load_local(tiny("llama")))

    def fail(*_):
        raise RuntimeError("out of memory\nand much more")

    hook = model.engine.network.model.norm.register_forward_pre_hook(fail)
    with pytest.raises(ServiceError, match=r"failed: out of memory\. Try"):
        log_probs(model)
    hook.remove()
    assert log_probs(model) == pytest.approx(expected, abs=1e-3)


def test_threads_may_share_a_model(tiny):
    model = load_local(tiny("llama"))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda prompt: log_probs(model, [prompt])[0], PROMPTS))
    assert together == pytest.approx(log_probs(load_local(tiny("llama"))), abs=1e-3)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
@pytest.mark.parametrize(("kind", "packed_bytes"), [("llama", 0), ("qwen2", 2**30), ("t5", 2**30)])
def test_both_matrix_products_agree(tiny, kind, packed_bytes, monkeypatch):
    monkeypatch.setattr(matrices, "PACKED_BYTES", packed_bytes)
    found = {}
    for faster in (False, True):
        monkeypatch.setattr(matrices, "onednn_is_faster", lambda _, faster=faster: faster)
        model = load_local(tiny(kind), device="cpu")
        found[model.matrices] = log_probs(model)
    assert found["oneDNN"] == pytest.approx(found["default"], abs=1e-3)


def test_the_probe_leaves_the_thread_count_alone():
    threads = torch.get_num_threads()
    matrices.onednn_is_faster.__wrapped__(torch.float32)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_bfloat16_is_near_float32_and_recorded(tiny, kind):
    model = load_local(tiny(kind), dtype="bfloat16")
    assert (model.identity["dtype"], model.engine.name) == ("bfloat16", ENGINES[kind])
    rough, exact = log_probs(model), log_probs(load_local(tiny(kind)))
    assert rough == pytest.approx(exact, rel=0.15)
    assert rough != pytest.approx(exact, abs=1e-3)
