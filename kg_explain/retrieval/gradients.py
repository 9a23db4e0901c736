"""Integrated Gradients (Sundararajan et al., 2017) for a text's dot product with a fixed vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kg_explain.retrieval.encoder import Encoder, Vectors, encodable

TOLERANCE = 0.005
"""The completeness error, in units of the score, at which a text needs no more steps."""
_STEPS = (8, 16, 32, 64, 128)
_TOKEN_STEPS = 14_000
"""Tokens times steps that refining may bring the total to: about 4 s on two cores."""
_BATCH_TOKENS = 1024


class Probe(NamedTuple):
    """Asks how `text`, read after `prefix`, comes by its dot product with `target`."""

    prefix: str
    text: str
    target: Vectors


@dataclass(frozen=True)
class Shares:
    """Each token's share of a dot product, by the place of its last letter in the text."""

    values: list[tuple[int, float]]
    gap: float
    """The shares' sum, less the change from the baseline that they should add up to."""
    steps: int


def has_gradients(encoder: Encoder) -> bool:
    """Whether the model is a transformer whose tokenizer says where each token stands."""
    model = encoder.model
    return model.transformers_model is not None and getattr(model.tokenizer, "is_fast", False)


def integrate(encoder: Encoder, probes: Sequence[Probe]) -> list[Shares]:
    """Attribute each probe, doubling the steps for those with the largest completeness error."""
    with encoder.lock:
        texts = [_Tokens.of(encoder.model, probe) for probe in probes]
        found = _at_steps(encoder.model, texts, _STEPS[0])
        left = _TOKEN_STEPS - _STEPS[0] * sum(len(text.ids) for text in texts)
        for steps in _STEPS[1:]:
            again = []
            for index in sorted(range(len(texts)), key=lambda index: -abs(found[index].gap)):
                cost = steps * len(texts[index].ids)
                if abs(found[index].gap) > TOLERANCE and cost <= left:
                    again.append(index)
                    left -= cost
            finer = _at_steps(encoder.model, [texts[index] for index in again], steps)
            for index, shares in zip(again, finer, strict=True):
                found[index] = shares
    return found


@dataclass(frozen=True)
class _Tokens:
    ids: list[int]
    baseline: list[int]
    places: list[int]
    """Negative for the special tokens and the prefix, which the baseline keeps."""
    target: Vectors

    @staticmethod
    def of(model: Any, probe: Probe) -> "_Tokens":
        tokenizer = model.tokenizer
        text = encodable(probe.prefix + probe.text)
        encoded = tokenizer(
            text, truncation=True, max_length=model.max_seq_length, return_offsets_mapping=True
        )
        blanks = (tokenizer.unk_token_id, tokenizer.mask_token_id, tokenizer.pad_token_id, 0)
        blank = next(token for token in blanks if token is not None)
        ids = encoded["input_ids"]
        places = [end - 1 - len(probe.prefix) for _, end in encoded["offset_mapping"]]
        baseline = [token if at < 0 else blank for token, at in zip(ids, places, strict=True)]
        return _Tokens(ids, baseline, places, probe.target)


def _at_steps(model: Any, texts: Sequence[_Tokens], steps: int) -> list[Shares]:
    """Texts of one length share a batch, so that no time goes on padding."""
    found: dict[int, Shares] = {}
    for length in sorted({len(text.ids) for text in texts}):
        alike = [index for index, text in enumerate(texts) if len(text.ids) == length]
        shares = _same_length(model, [texts[index] for index in alike], steps)
        found.update(zip(alike, shares, strict=True))
    return [found[index] for index in range(len(texts))]


def _same_length(model: Any, texts: Sequence[_Tokens], steps: int) -> list[Shares]:
    import torch
    from captum.attr import IntegratedGradients

    def dot_product(embeddings: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        mask = torch.ones(embeddings.shape[:2], dtype=torch.long, device=embeddings.device)
        output = model({"inputs_embeds": embeddings, "attention_mask": mask})
        return (torch.nn.functional.normalize(output["sentence_embedding"]) * targets).sum(dim=1)

    look_up = model.transformers_model.get_input_embeddings()
    values, gaps = IntegratedGradients(dot_product).attribute(
        look_up(torch.tensor([text.ids for text in texts], device=model.device)),
        look_up(torch.tensor([text.baseline for text in texts], device=model.device)),
        additional_forward_args=torch.tensor(np.stack([t.target for t in texts])).to(model.device),
        n_steps=steps,
        internal_batch_size=max(len(texts), _BATCH_TOKENS // len(texts[0].ids)),
        return_convergence_delta=True,
    )
    return [
        Shares([pair for pair in zip(text.places, row, strict=True) if pair[0] >= 0], gap, steps)
        for text, row, gap in zip(texts, values.sum(dim=2).tolist(), gaps.tolist(), strict=True)
    ]
