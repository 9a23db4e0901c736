"""How an answer's score moves as the attention on each fact is turned down.

Only the prompt's last tokens and the answer are run again, over the facts' stored keys, and one
backward pass serves every fact. Dimming a fact is not removing it, so this is a hint and no more.
"""

from collections.abc import Sequence
from typing import Any

import torch

from kg_explain.generators.local.engine import Request, Tokens
from kg_explain.generators.local.tree import PASS_TOKENS, PrefixTree
from perturb.games.oracle import Slopes

_MOST_PROMPT_TOKENS = 48
_LEAST_BYTES = 2**28
"""A pass may hold this much for its way back, or as much as the weights take if that is more."""
_WIDTHS_HELD = 20
"""About how many hidden states a layer holds for each token."""


def gate_slopes(
    tree: PrefixTree,
    request: Request,
    owners: Sequence[int | None],
    gates: Sequence[Sequence[float]],
) -> Slopes | None:
    """The slopes at each row of `gates`. `owners` gives each prompt token's fact, if it has one.

    None when not even one row fits in memory.
    """
    prompt, answer = request
    after_facts = max((at + 1 for at, fact in enumerate(owners) if fact is not None), default=0)
    start = min(max(after_facts, len(prompt) - _MOST_PROMPT_TOKENS), len(prompt) - 1)
    ending = prompt[start:] + answer[:-1]
    at_once = _rows_at_once(tree.network, start, len(ending))
    if not at_once or not start:
        return None
    with torch.inference_mode():
        tokens = tree.hold(prompt[:start])
    ungated = len(gates[0])
    columns = tree.tensor([ungated if fact is None else fact for fact in owners[:start]])
    rows: list[list[float]] = []
    for first in range(0, len(gates), at_once):
        batch = torch.tensor(gates[first : first + at_once], device=tree.device, requires_grad=True)
        with torch.enable_grad():
            dimming = torch.nn.functional.pad(batch.log(), (0, 1))[:, columns]
            score = _total_score(tree, prompt[:start], ending, answer, dimming)
            rows += torch.autograd.grad(score, batch)[0].tolist()
    # The way back costs about what the way there did.
    return Slopes(tuple(map(tuple, rows)), tokens + 2 * len(gates) * len(ending))


def _total_score(
    tree: PrefixTree, held: Tokens, ending: Tokens, answer: Tokens, dimming: torch.Tensor
) -> torch.Tensor:
    """The sum of the answer's log-probabilities, with one copy of the ending for each row."""
    copies, length, dtype = len(dimming), len(ending), tree.network.dtype
    causal = torch.ones(length, length, device=tree.device).tril()
    own = (1 - torch.eye(copies, device=tree.device).kron(causal)) * torch.finfo(dtype).min
    mask = torch.cat([dimming.repeat_interleave(length, 0), own], 1).to(dtype)
    places = range(length - len(answer), length)
    logits = tree.network(
        input_ids=tree.tensor([ending * copies]),
        position_ids=tree.tensor([[*range(len(held), len(held) + length)] * copies]),
        attention_mask=mask[None, None],
        cache=tree.prefixes.copy_of(held),
        use_cache=True,
        logits_to_keep=tree.tensor([copy * length + at for copy in range(copies) for at in places]),
    ).logits[0]
    return tree.log_probs(logits, answer * copies).sum()


def _rows_at_once(network: Any, held: int, ending: int) -> int:
    config = network.config.get_text_config()
    room = max(_LEAST_BYTES, sum(weight.nbytes for weight in network.parameters()))
    for rows in range(max(PASS_TOKENS // ending, 1), 0, -1):
        queries, keys = rows * ending, held + rows * ending
        states = config.hidden_size * (_WIDTHS_HELD * queries + 3 * keys)
        layer = states + config.num_attention_heads * queries * keys
        if 4 * config.num_hidden_layers * layer <= room:
            return rows
    return 0
