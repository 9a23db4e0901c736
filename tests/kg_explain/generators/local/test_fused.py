"""Which models get the fused pass, and how it cuts attention. `test_engines` holds its values."""

import random

import pytest
import torch

from kg_explain.generators.local import fused, load_local
from kg_explain.generators.local.blocks import blocks_of
from kg_explain.generators.local.prefixes import Prefixes
from kg_explain.runtime import matrices


@pytest.mark.parametrize("onednn", {False, torch.backends.mkldnn.is_available()})
@pytest.mark.parametrize("kind", ["llama", "mistral", "qwen2", "qwen3"])
def test_llama_and_its_kin_are_fused(tiny, kind, onednn, monkeypatch):
    monkeypatch.setattr(matrices, "onednn_is_faster", lambda _: onednn)
    assert load_local(tiny(kind), device="cpu").engine.fused


def test_other_models_keep_their_own_pass(tiny, monkeypatch):
    assert not load_local(tiny("gpt2")).engine.fused
    assert not load_local(tiny("llama"), dtype="bfloat16").engine.fused
    monkeypatch.setattr(matrices, "PACKED_BYTES", 0)
    assert not load_local(tiny("llama")).engine.fused


@pytest.mark.parametrize(
    ("step", "fault"),
    [("_rotated", lambda heads, cos, sin: heads), ("_joined", lambda layers, *_: layers.renamed)],
)
def test_a_fused_pass_that_does_not_fit_the_network_is_not_used(tiny, monkeypatch, step, fault):
    monkeypatch.setattr(fused, step, fault)
    engine = load_local(tiny("llama"), device="cpu").engine
    assert (engine.name, engine.fused) == ("prefix tree", None)


def pass_over(prefixes, prompts):
    """The nodes that these prompts add, and the blocks of a pass over them."""
    nodes = {}
    for prompt in sorted(prompts):
        node = prefixes.root
        for token in prompt:
            node = node.child(token)
            if node.slot < 0:
                nodes[node] = None
    return list(nodes), blocks_of(prefixes.prepare(list(nodes)), prefixes.visible)


def line_of(node):
    return {node.slot, *line_of(node.parent)} if node.parent else set()


@pytest.mark.parametrize("seed", range(12))
def test_each_row_sees_itself_and_its_ancestors_and_nothing_else(seed):
    rng, prefixes, prompts = random.Random(seed), Prefixes(torch.device("cpu")), [()]
    for _ in range(3):
        for _ in range(rng.randint(1, 9)):
            stem = rng.choice(prompts)[: rng.randrange(150)]
            prompts.append((*stem, *rng.choices(range(999), k=rng.choice([1, 3, 40, 120]))))
        nodes, blocks = pass_over(prefixes, prompts)
        assert [node for block in blocks for node in nodes[block.rows]] == nodes
        seen = [set(block.slots[row == 0].tolist()) for block in blocks for row in block.mask]
        assert seen == [line_of(node) for node in nodes]


def test_long_branches_attend_apart_and_short_ones_together():
    prefixes = Prefixes(torch.device("cpu"))
    _, blocks = pass_over(prefixes, [(n,) * 200 for n in range(5)])
    assert sum(block.mask.numel() for block in blocks) < 1000**2 / 6
    _, blocks = pass_over(prefixes, [(0,) * 200 + (n,) for n in range(8)])
    assert [tuple(block.mask.shape) for block in blocks] == [(8, 208)]
