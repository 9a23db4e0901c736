"""The engines for models that the prefix tree cannot serve: batches of similar length."""

import inspect
from collections import OrderedDict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, GenerationConfig
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.modeling_outputs import BaseModelOutput

from kg_explain.generators.local.drafts import Drafts, accepted
from kg_explain.generators.local.engine import END, Engine, Request, Tokens, TokenScores, Written

BATCH_TOKENS = 2048
BATCH_ROWS = 16
ENCODED_TOKENS = 16384
"""Prompt tokens whose encodings are kept: a context is often scored, then generated from."""

_LONG_PROMPT = 96


def similar_lengths(lengths: Sequence[int], *, equal: bool = False) -> Iterator[list[int]]:
    """Indices in batches of bounded size with little padding, or with none."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = lengths[index] * (len(batch) + 1)
        padding = sum(lengths[index] - lengths[other] for other in batch)
        too_loose = padding > (0 if equal else BATCH_TOKENS // 8)
        if batch and (padded > BATCH_TOKENS or len(batch) == BATCH_ROWS or too_loose):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def rescales_positions(config: Any) -> bool:
    """Whether a token's position encoding depends on the longest sequence in its pass."""
    rope = str(getattr(config, "rope_parameters", ""))
    return "dynamic" in rope or "longrope" in rope


def layer_kinds(config: Any) -> set[type]:
    """The classes of cache that the model's layers need."""
    return {type(layer) for layer in DynamicCache(config=config).layers}


def _padded(rows: Sequence[Tokens], *, left: bool = False) -> list[Tokens]:
    width = max(map(len, rows))
    fills = [(0,) * (width - len(row)) for row in rows]
    return [fill + row if left else row + fill for row, fill in zip(rows, fills, strict=True)]


def _mask(rows: Sequence[Tokens], *, left: bool = False) -> list[Tokens]:
    return _padded([(1,) * len(row) for row in rows], left=left)


class CausalBatches(Engine):
    """For sliding windows, state-space layers and whatever else needs whole sequences."""

    name = "causal batches"

    def score(self, requests: Sequence[Request]) -> list[TokenScores]:
        rows = [prompt + answer[:-1] for prompt, answer in requests]
        scored = {}
        equal = rescales_positions(self.network.config.get_text_config())
        can_skip = "logits_to_keep" in inspect.signature(self.network.forward).parameters
        for batch in similar_lengths([len(row) for row in rows], equal=equal):
            # Padding on the right needs no mask: no token reads what follows it.
            ids = self.tensor(_padded([rows[i] for i in batch]))
            width = ids.shape[1]
            needed = width - min(len(requests[i].prompt) for i in batch) + 1
            options = {"logits_to_keep": needed} if can_skip else {}
            logits = self.network(input_ids=ids, use_cache=False, **options).logits
            for row, i in zip(logits, batch, strict=True):
                prompt, answer = requests[i]
                start = len(prompt) - 1 - (width - len(row))
                scored[i] = self.read(row[start : start + len(answer)], answer, len(rows[i]))
        return [scored[i] for i in range(len(requests))]

    def generate(self, prompts: Sequence[Tokens]) -> list[Written]:
        settings = GenerationConfig(
            max_new_tokens=self.limit, eos_token_id=sorted(self.stops) or None, pad_token_id=0
        )
        equal = not self._ignores_left_padding()
        results = {}
        for batch in similar_lengths([len(prompt) for prompt in prompts], equal=equal):
            rows = [prompts[i] for i in batch]
            ids = self.tensor(_padded(rows, left=True))
            mask = self.tensor(_mask(rows, left=True))
            out = self.network.generate(ids, attention_mask=mask, generation_config=settings)
            for i, new in zip(batch, out[:, ids.shape[1] :].tolist(), strict=True):
                stop = next((k for k, token in enumerate(new) if token in self.stops), None)
                answer = tuple(new) if stop is None else (*new[:stop], END)
                results[i] = Written(answer, len(prompts[i]) + len(answer) - 1)
        return [results[i] for i in range(len(prompts))]

    def forget(self) -> None:
        """Nothing is kept between calls."""

    def _ignores_left_padding(self) -> bool:
        """Attention can mask it, but it may leak into a recurrent state."""
        config = self.network.config.get_text_config()
        return (
            self.network.is_backend_compatible()
            and "position_ids" in inspect.signature(self.network.forward).parameters
            and layer_kinds(config) <= {DynamicLayer, DynamicSlidingWindowLayer}
            and not rescales_positions(config)
        )


class EncoderDecoderBatches(Engine):
    """An encoder reads in both directions, so only whole prompts can be reused."""

    name = "encoder-decoder batches"

    def __init__(self, network: Any, stops: Collection[int], limit: int, opening: Tokens) -> None:
        super().__init__(network, stops, limit)
        self._opening = opening
        self._encoded: OrderedDict[Tokens, torch.Tensor] = OrderedDict()
        self._drafts = Drafts()

    def score(self, requests: Sequence[Request]) -> list[TokenScores]:
        scored = {}
        for batch in similar_lengths([len(request.prompt) for request in requests]):
            source, costs = self._encode([requests[i].prompt for i in batch])
            rows = [self._opening + requests[i].answer[:-1] for i in batch]
            ids = self.tensor(_padded(rows))
            logits = self.network(**source, decoder_input_ids=ids, use_cache=False).logits
            for k, i in enumerate(batch):
                places = logits[k, len(self._opening) - 1 : len(rows[k])]
                scored[i] = self.read(places, requests[i].answer, costs[k] + len(rows[k]))
                self._drafts.remember(requests[i].answer)
        return [scored[i] for i in range(len(requests))]

    def generate(self, prompts: Sequence[Tokens]) -> list[Written]:
        results: dict[int, Written] = {}
        for batch in similar_lengths([len(prompt) for prompt in prompts]):
            results.update(zip(batch, self._decode([prompts[i] for i in batch]), strict=True))
        return [results[i] for i in range(len(prompts))]

    def forget(self) -> None:
        self._encoded.clear()
        self._drafts = Drafts()

    def _decode(self, prompts: Sequence[Tokens]) -> list[Written]:
        source, costs = self._encode(prompts)
        results = [Written((), cost) for cost in costs]
        drafts = [self._drafts.opening(prompt) for prompt in prompts]
        rows = [self._opening + draft for draft in drafts]
        active, cache, length, drafted = list(range(len(prompts))), None, 0, 0
        while True:
            drafts = [draft[: self.draft_room(length, drafted)] for draft in _padded(drafts)]
            drafted += len(drafts[0])
            lead = 1 if length else len(self._opening)
            ids = self.tensor([row[:lead] + d for row, d in zip(rows, drafts, strict=True)])
            out = self.network(**source, decoder_input_ids=ids, cache=cache, use_cache=True)
            for i in active:
                best = self.likeliest(out.logits[i, lead - 1 :])
                results[i].answer = results[i].answer[:length] + accepted(drafts[i], best)
                results[i].tokens += ids.shape[1]
            active = [i for i in active if not self.is_whole(results[i].answer)]
            if not active:
                break
            # The rows share one cache, so they go on from the shortest answer among them.
            gained = min(len(results[i].answer) for i in active) - length
            length += gained
            cache = out.cache
            cache.crop(gained - 1 - len(drafts[0]))
            rows, drafts = [(0,)] * len(prompts), [()] * len(prompts)
            for i in active:
                known = results[i].answer
                rows[i] = known[length - 1 : length]
                drafts[i] = known[length:] + self._drafts.continuations(prompts[i], known)[-1]
        for result in results:
            self._drafts.remember(result.answer)
        return results

    def _encode(self, prompts: Sequence[Tokens]) -> tuple[dict[str, Any], list[int]]:
        """The decoder's arguments for these prompts, and the tokens encoded for each."""
        costs = [
            0 if prompt in self._encoded or prompt in prompts[:i] else len(prompt)
            for i, prompt in enumerate(prompts)
        ]
        missing = [prompt for prompt, cost in zip(prompts, costs, strict=True) if cost]
        # A processor gains nothing from encoding long prompts together, and pays for the padding.
        alone = self.device.type == "cpu" and any(len(prompt) > _LONG_PROMPT for prompt in missing)
        for rows in [[prompt] for prompt in missing] if alone else filter(None, [missing]):
            states = self.network.get_encoder()(
                input_ids=self.tensor(_padded(rows)), attention_mask=self.tensor(_mask(rows))
            ).last_hidden_state
            self._encoded.update((p, s[: len(p)]) for p, s in zip(rows, states, strict=True))
        for prompt in prompts:
            self._encoded.move_to_end(prompt)
        states = pad_sequence([self._encoded[prompt] for prompt in prompts], batch_first=True)
        while sum(map(len, self._encoded)) > ENCODED_TOKENS:
            self._encoded.popitem(last=False)
        source = {
            "encoder_outputs": BaseModelOutput(last_hidden_state=states),
            "attention_mask": self.tensor(_mask(prompts)),
        }
        return source, costs
