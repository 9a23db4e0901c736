"""A local entailment model as the checker."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from kg_explain.answers.checker import Judgement, Pair
from kg_explain.runtime.checkpoint import find_files, revision_on_disk
from kg_explain.runtime.kept import LastUsed

_WINDOW = 512
_BATCH_TOKENS = 512
_EXAMPLE = "such as cross-encoder/nli-deberta-v3-xsmall"


class EntailmentModel:
    """A Hugging Face sequence classifier whose labels include "entailment". Loads on first use."""

    tokens = 0

    def __init__(self, name: str, device: str | None = None) -> None:
        self.identity = {"name": name, "kind": "local"}
        # A download has no revision until it is made, and is not replaced after that.
        if Path(name).expanduser().is_dir():
            self.identity["revision"] = revision_on_disk(name) or ""
        self._name = name
        self._device = device
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        """The model's probabilities. A text past its window is cut at the end."""
        import torch

        found: dict[int, Judgement] = {}
        with self._lock, torch.inference_mode():
            self._loaded = network, tokenizer = self._loaded or _load(self._name, self._device)
            labels = _labels(network.config)
            rows = [tokenizer(*pair, truncation=True, max_length=_WINDOW) for pair in pairs]
            for batch in _batches([len(row["input_ids"]) for row in rows]):
                inputs = tokenizer.pad([rows[i] for i in batch], return_tensors="pt")
                _trim_positions(network, inputs["input_ids"].shape[1])
                shares = network(**inputs.to(network.device)).logits.softmax(-1).tolist()
                for i, row in zip(batch, shares, strict=True):
                    states, contradicts = (0.0 if at is None else row[at] for at in labels)
                    found[i] = Judgement(states, contradicts)
        return [found[i] for i in range(len(pairs))]


_last: LastUsed[EntailmentModel] = LastUsed()


def entailment_model(name: str, device: str | None) -> EntailmentModel:
    """The model of this name. The last one stays loaded, since every explanation may need it."""
    model = EntailmentModel(name, device)
    return _last.get((*model.identity.values(), device), lambda: model)


def _load(name: str, device: str | None) -> tuple[Any, Any]:
    import torch
    import transformers

    from kg_explain.generators.local.engine import first_line, quiet
    from kg_explain.generators.local.loading import OWN_CODE, choose_device, no_loading_bar
    from kg_explain.runtime.matrices import accelerate

    checkpoint = find_files(name, _EXAMPLE)
    source, place = str(checkpoint.folder or name), choose_device(device)
    with quiet(), no_loading_bar():
        try:
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
            if _labels(config)[0] is None:
                raise ValueError('it has no label "entailment"')
            tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                source, config=config, dtype=torch.float32, trust_remote_code=False, **OWN_CODE
            )
        except Exception as error:  # Damaged files fail in whichever library reads them.
            raise InputError(
                f"Cannot use {name} as the checker: {first_line(error)}. Name an entailment "
                f"model, {_EXAMPLE}, or serve a chat model and give --checker-url."
            ) from error
    network.to(place).eval().requires_grad_(False)
    accelerate(network)
    return network, tokenizer


def _labels(config: Any) -> tuple[int | None, int | None]:
    positions = {label.lower(): int(at) for at, label in config.id2label.items()}
    return positions.get("entailment"), positions.get("contradiction")


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    yield batch


def _trim_positions(network: Any, length: int) -> None:
    """DeBERTa projects all 512 relative positions in each layer, though a short pair uses few."""
    if network.config.model_type != "deberta-v2" or not network.config.relative_attention:
        return
    encoder = network.base_model.encoder
    table = type(encoder).get_rel_embedding(encoder)
    middle = len(table) // 2
    span = min(length, middle)
    encoder.get_rel_embedding = lambda: table[middle - span : middle + span]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = span
