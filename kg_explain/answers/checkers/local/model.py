"""The entailment model. The default one carries an adapter that was trained on graph claims."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graph_store.errors import InputError
from kg_explain.runtime.checkpoint import find_files, revision_on_disk
from kg_explain.runtime.kept import LastUsed
from kg_explain.settings import DEFAULT_CHECKER

ADAPTER = Path(__file__).with_name("adapter.safetensors")
"""Low-rank changes to the default model's weights, and two heads. See `training/`."""
LINE_MARK = "•"

_WINDOW = 512
_BATCH_TOKENS = 1536
_EXAMPLE = "such as facebook/bart-large-mnli"


class Pair(NamedTuple):
    """What the model is asked: do these lines state that claim?"""

    lines: tuple[str, ...]
    claim: str

    @property
    def marked_premise(self) -> str:
        """The lines as the adapter reads them, each after a mark at which it says if it is used."""
        return " ".join(f"{LINE_MARK} {line.replace(LINE_MARK, '-')}" for line in self.lines)


class Judgement(NamedTuple):
    """Probabilities. What is left of 1 is that the lines say nothing of the claim."""

    states: float
    contradicts: float
    needs_computing: float = 0.0
    used: Sequence[float] | None = None
    """For each line, that the verdict rests on it. Only the adapter gives these last two."""

    @property
    def silent(self) -> float:
        return 1 - self.states - self.contradicts - self.needs_computing


class EntailmentModel:
    """A Hugging Face sequence classifier whose labels include "entailment". Loads on first use."""

    def __init__(self, name: str, device: str | None = None) -> None:
        self.name = name
        self.is_adapted = name == DEFAULT_CHECKER
        self.identity = {"name": name, "kind": "local"}
        # A download has no revision until it is made, and is not replaced after that.
        if Path(name).expanduser().is_dir():
            self.identity["revision"] = revision_on_disk(name) or ""
        if self.is_adapted:
            self.identity["adapter"] = _adapter_digest()
        self._device = device
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any, dict[str, Any]] | None = None

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        """One judgement a pair; None for a claim that would fill half the window by itself."""
        import torch

        found: dict[int, Judgement] = {}
        with self._lock, torch.inference_mode():
            self._loaded = self._loaded or _load(self.name, self._device, self.is_adapted)
            tokenizer = self._loaded[1]
            fitting = [p for p in pairs if len(tokenizer.tokenize(p.claim)) <= _WINDOW // 2]
            rows = [
                tokenizer(self._premise(p), p.claim, truncation="only_first", max_length=_WINDOW)
                for p in fitting
            ]
            for batch in _batches([len(row["input_ids"]) for row in rows]):
                inputs = tokenizer.pad([rows[at] for at in batch], return_tensors="pt")
                found.update(zip(batch, _judgements(*self._loaded, inputs), strict=True))
        by_pair = {pair: found[at] for at, pair in enumerate(fitting)}
        return [by_pair.get(pair) for pair in pairs]

    def _premise(self, pair: Pair) -> str:
        if self.is_adapted:
            return pair.marked_premise or "-"
        return " ".join(f"{line.rstrip('.')}." for line in pair.lines) or "-"


_last: LastUsed[EntailmentModel] = LastUsed()


def entailment_model(name: str, device: str | None) -> EntailmentModel:
    """The model of this name. The last one stays loaded, since every explanation may need it."""
    model = EntailmentModel(name, device)
    return _last.get((*model.identity.values(), device), lambda: model)


@cache
def _adapter_digest() -> str:
    return hashlib.blake2b(ADAPTER.read_bytes(), digest_size=8).hexdigest()


def _judgements(
    network: Any, tokenizer: Any, heads: dict[str, Any], inputs: Any
) -> list[Judgement]:
    from torch.nn.functional import linear

    inputs = inputs.to(network.device)
    trim_positions(network, inputs["input_ids"].shape[1])
    if not heads:
        labels = _labels(network.config)
        shares = network(**inputs).logits.softmax(-1).tolist()
        return [Judgement(*(0.0 if at is None else row[at] for at in labels)) for row in shares]  # type: ignore[arg-type]
    hidden = network.base_model(**inputs).last_hidden_state
    verdicts = linear(network.pooler(hidden), heads["verdict.weight"], heads["verdict.bias"])
    used = linear(hidden, heads["used.weight"], heads["used.bias"])[..., 0].sigmoid()
    is_mark = inputs["input_ids"] == tokenizer.convert_tokens_to_ids(f"▁{LINE_MARK}")
    return [
        Judgement(states, contradicts, needs_computing, used[row][is_mark[row]].tolist())
        for row, (states, _, contradicts, needs_computing) in enumerate(
            verdicts.softmax(-1).tolist()
        )
    ]


def _with_adapter(network: Any) -> dict[str, Any]:
    """Add the adapter's changes to the network's weights, and return its heads."""
    from safetensors.torch import load_file

    tensors = {name: t.to(network.device).float() for name, t in load_file(ADAPTER).items()}
    for name, layer in network.named_modules():
        if f"{name}.up" in tensors:
            layer.weight += tensors.pop(f"{name}.up") @ tensors.pop(f"{name}.down")
    return tensors


def _load(name: str, device: str | None, is_adapted: bool) -> tuple[Any, Any, dict[str, Any]]:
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
    heads = _with_adapter(network) if is_adapted else {}
    accelerate(network)
    return network, tokenizer, heads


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
    if batch:
        yield batch


def trim_positions(network: Any, length: int) -> None:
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
