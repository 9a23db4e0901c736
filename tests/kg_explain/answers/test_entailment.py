"""The checker, on the best device there is, against plain passes on the CPU."""

import pytest
import torch
import transformers

from kg_explain.answers.checkers.local.model import EntailmentModel, Pair
from tests.tiny_models import FACTS, tiny_tokenizer

PAIRS = [Pair(tuple(FACTS[:size]), claim) for size in (1, 2, 5) for claim in FACTS[:3]]


def test_judgements_equal_a_plain_pass(tmp_path):
    tokenizer = tiny_tokenizer()
    config = transformers.DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.3,
        relative_attention=True,
        position_buckets=256,
        position_biased_input=False,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        id2label={0: "contradiction", 1: "neutral", 2: "entailment"},
    )
    torch.manual_seed(0)
    network = transformers.DebertaV2ForSequenceClassification(config).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    judged = EntailmentModel(str(tmp_path)).judge(PAIRS)
    for pair, found in zip(PAIRS, judged, strict=True):
        with torch.no_grad():
            inputs = tokenizer(" ".join(pair.lines), pair.claim, return_tensors="pt")
            shares = network(**inputs).logits.softmax(-1)[0].tolist()
        assert (found.contradicts, found.states) == pytest.approx(shares[::2], abs=1e-4)
    assert len({round(found.states, 2) for found in judged}) > 3
