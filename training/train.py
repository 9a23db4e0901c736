"""python -m training.train EXAMPLES.jsonl --out adapter.safetensors [--start-from ADAPTER]

Trains the local checker's adapter (LoRA; Hu et al., 2021) in one pass over the examples, on the
processor. Two cores take about three examples a second.
"""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

from kg_explain.answers.checkers.local.model import LINE_MARK, trim_positions
from kg_explain.runtime.matrices import accelerate
from kg_explain.settings import DEFAULT_CHECKER

_RANK, _SCALE = 16, 2.0
_LEARNING_RATE, _WARM_UP = 7e-4, 0.02
_ROWS, _WINDOW = 16, 512
_FROZEN = tuple(f"layer.{number}." for number in range(4))
"""The lowest layers are left as they are, which saves a third of the backward pass."""
_UNKNOWN = -1

Row = dict[str, Any]


class LowRank(nn.Module):
    """Adds a trained change of low rank to a frozen layer."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        spread = layer.in_features**-0.5 / 2
        self.down = nn.Parameter(torch.randn(_RANK, layer.in_features) * spread)
        self.up = nn.Parameter(torch.zeros(layer.out_features, _RANK))
        layer.register_forward_hook(lambda _, inputs, output: output + self(inputs[0]))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return functional.linear(functional.linear(inputs, self.down), _SCALE * self.up)


class Adapted(nn.Module):
    """The entailment model with a fourth verdict, and a head that says which lines it used."""

    def __init__(self, name: str) -> None:
        super().__init__()
        loader = transformers.AutoModelForSequenceClassification
        self.network = loader.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
        old = self.network.classifier
        self.verdict, self.used = nn.Linear(old.in_features, 4), nn.Linear(old.in_features, 1)
        # The fourth verdict starts as a copy of "neutral".
        self.verdict.load_state_dict({k: v[[0, 1, 2, 1]] for k, v in old.state_dict().items()})
        self.changes = {
            path: LowRank(layer)
            for path, layer in self.network.named_modules()
            if isinstance(layer, nn.Linear)
            and layer is not old
            and not any(frozen in path for frozen in _FROZEN)
        }
        self.trained = nn.ModuleList(self.changes.values())
        accelerate(self.network)

    def forward(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        trim_positions(self.network, inputs["input_ids"].shape[1])
        hidden = self.network.base_model(**inputs).last_hidden_state
        return self.verdict(self.network.pooler(hidden)), self.used(hidden)[..., 0]

    def start_from(self, path: Path) -> None:
        saved = load_file(path)
        for name, change in self.changes.items():
            change.load_state_dict(
                {"up": saved[f"{name}.up"] / _SCALE, "down": saved[f"{name}.down"]}
            )
        for name, head in (("verdict", self.verdict), ("used", self.used)):
            head.load_state_dict({key: saved[f"{name}.{key}"] for key in ("weight", "bias")})

    def save(self, path: Path) -> None:
        tensors = {
            **self.verdict.state_dict(prefix="verdict."),
            **self.used.state_dict(prefix="used."),
        }
        for name, change in self.changes.items():
            tensors |= {f"{name}.up": _SCALE * change.up, f"{name}.down": change.down}
        save_file({name: tensor.detach().half() for name, tensor in tensors.items()}, path)


def batches(rows: Sequence[Row]) -> list[list[Row]]:
    """Rows of about one length, so that little is padding."""
    ordered = sorted(rows, key=lambda row: len(row["ids"]) * random.uniform(1, 1.1))
    return [ordered[at : at + _ROWS] for at in range(0, len(ordered), _ROWS)]


def loss_of(model: Adapted, tokenizer: Any, batch: Sequence[Row]) -> torch.Tensor:
    mark = tokenizer.convert_tokens_to_ids(f"▁{LINE_MARK}")
    ids = [row["ids"] for row in batch]
    inputs = tokenizer.pad({"input_ids": ids}, return_tensors="pt", pad_to_multiple_of=4)
    wanted = torch.full(inputs["input_ids"].shape, float(_UNKNOWN))
    for at, row in enumerate(batch):
        places = [place for place, token in enumerate(row["ids"]) if token == mark]
        count = min(len(places), len(row["used"]))
        wanted[at, places[:count]] = torch.tensor(row["used"][:count], dtype=torch.float)
    verdicts, used = model(inputs)
    labels = torch.tensor([row["verdict"] for row in batch])
    lines = functional.binary_cross_entropy_with_logits(used, wanted, reduction="none")
    whole = functional.cross_entropy(verdicts, labels, reduction="sum")
    return (whole + (lines * (wanted != _UNKNOWN)).sum() / 4) / _ROWS


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--start-from", type=Path)
    given = parser.parse_args()
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_CHECKER)
    rows = [json.loads(line) for line in given.examples.read_bytes().splitlines()]
    texts = ([row[key] for row in rows] for key in ("premise", "claim"))
    encoded = tokenizer(*texts, truncation=True, max_length=_WINDOW)["input_ids"]
    steps = batches([row | {"ids": ids} for row, ids in zip(rows, encoded, strict=True)])
    random.shuffle(steps)
    model = Adapted(DEFAULT_CHECKER).eval()
    if given.start_from:
        model.start_from(given.start_from)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, _LEARNING_RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimiser, int(_WARM_UP * len(steps)), len(steps)
    )
    losses = []
    for batch in steps:
        loss = loss_of(model, tokenizer, batch)
        loss.backward()
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if len(losses) % 100 == 0 or len(losses) == len(steps):
            recent = torch.stack(losses[-100:]).mean()
            print(f"step {len(losses)} of {len(steps)}: loss {recent:.3f}", flush=True)
            model.save(given.out)


if __name__ == "__main__":
    main()
