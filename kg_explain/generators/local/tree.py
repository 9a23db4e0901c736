"""The engine for causal models with full attention: each distinct prefix is computed once."""

import inspect
from collections.abc import Collection, Iterator, Sequence
from typing import Any, cast

import torch
from transformers import DynamicLayer

from kg_explain.generators.local.batches import layer_kinds, rescales_positions
from kg_explain.generators.local.drafts import Drafts, accepted
from kg_explain.generators.local.engine import END, Engine, Request, Tokens, TokenScores, Written
from kg_explain.generators.local.prefixes import Node, Prefixes

PASS_TOKENS = 256
"""Tokens in one pass. Masked pairs are computed too, so larger passes waste more than they save."""

GROUP_TOKENS = 3072
"""Tokens of the prompts and answers that are decoded side by side."""


class PrefixTree(Engine):
    """Packs the distinct tokens of many prompts into passes, with true positions and a mask."""

    name = "prefix tree"
    shares_prefixes = True

    def __init__(self, network: Any, stops: Collection[int], limit: int) -> None:
        super().__init__(network, stops, limit)
        self.prefixes = Prefixes(self.device)
        self._drafts = Drafts()
        self._dtype = network.dtype

    def score(self, requests: Sequence[Request]) -> list[TokenScores]:
        for answer in dict.fromkeys(request.answer for request in requests):
            self._drafts.remember(answer)
        return self._read(requests)

    def generate(self, prompts: Sequence[Tokens]) -> list[Written]:
        results = [Written() for _ in prompts]
        # A group must fit in the pool, or its prompts would push each other out at every step.
        for group in _groups(prompts, min(GROUP_TOKENS, self.prefixes.room // 2), self.most_tokens):
            while active := [i for i in group if not self.is_whole(results[i].answer)]:
                self._advance([prompts[i] for i in active], [results[i] for i in active])
            for i in group:
                self._drafts.remember(results[i].answer)
        return results

    def forget(self) -> None:
        self.prefixes.clear()
        self._drafts = Drafts()

    def hold(self, prefix: Tokens) -> int:
        """See that the pool holds this prefix, and count the tokens that it took."""
        if len(self.prefixes.slots_of(prefix)) == len(prefix):
            return 0
        return self._read([Request(prefix, (END,))])[0].tokens

    def _advance(self, prompts: Sequence[Tokens], results: Sequence[Written]) -> None:
        """Add to each answer one token, and as many more as a draft foresaw."""
        owners, requests = [], []
        for prompt, result in zip(prompts, results, strict=True):
            drafts = self._drafts.continuations(prompt, result.answer)
            room = self.draft_room(len(result.answer), result.drafted, len(drafts))
            for draft in drafts:
                result.drafted += len(draft[:room])
                owners.append((result, result.answer))
                requests.append(Request(prompt + result.answer, (*draft[:room], END)))
        scored = self._read(requests)
        for (result, before), request, scores in zip(owners, requests, scored, strict=True):
            result.tokens += scores.tokens
            longer = before + accepted(request.answer[:-1], scores.best)
            result.answer = max(result.answer, longer, key=len)

    def _read(self, requests: Sequence[Request]) -> list[TokenScores]:
        scored = [TokenScores() for _ in requests]
        nodes: dict[Node, int] = {}
        wanted: list[tuple[int, int, TokenScores]] = []
        try:
            # In sorted order the requests walk their trie depth-first.
            for index in sorted(range(len(requests)), key=requests.__getitem__):
                (prompt, answer), scores = requests[index], scored[index]
                node = self.prefixes.root
                for place, token in enumerate(prompt + answer[:-1], start=1 - len(prompt)):
                    node = node.child(token)
                    # Only keys and values are kept, so a place that is read is always computed.
                    if node not in nodes and (node.slot < 0 or place >= 0):
                        nodes[node] = len(nodes)
                        scores.tokens += 1
                    if place >= 0:
                        wanted.append((nodes[node], answer[place], scores))
                    if len(nodes) >= PASS_TOKENS:
                        self._run(nodes, wanted)
            self._run(nodes, wanted)
        except BaseException:
            self.prefixes.clear()  # An interrupted pass leaves slots half written.
            raise
        return scored

    def _run(self, nodes: dict[Node, int], wanted: list[tuple[int, int, TokenScores]]) -> None:
        """Compute the nodes, hand each wanted row to its scores, and empty both."""
        if not nodes:
            return
        logits = self._logits(list(nodes), self.tensor([row for row, _, _ in wanted]))
        found = self.read(logits, [target for _, target, _ in wanted])
        for (_, _, scores), value, best in zip(wanted, found.log_probs, found.best, strict=True):
            scores.log_probs.append(value)
            scores.best.append(best)
        wanted.clear()
        nodes.clear()

    def _logits(self, nodes: Sequence[Node], rows: torch.Tensor) -> torch.Tensor:
        allowed = self.prefixes.prepare(nodes)
        tokens = self.tensor([node.token for node in nodes])
        positions = self.tensor([node.depth for node in nodes])
        mask = torch.zeros(allowed.shape, dtype=self._dtype, device=self.device)
        output = self.network(
            input_ids=tokens[None],
            position_ids=positions[None],
            attention_mask=mask.masked_fill_(~allowed, torch.finfo(self._dtype).min)[None, None],
            cache=self.prefixes.cache,
            use_cache=True,
            logits_to_keep=rows,
        )
        return cast(torch.Tensor, output.logits[0])


def _groups(prompts: Sequence[Tokens], room: int, answer: int) -> Iterator[list[int]]:
    group: list[int] = []
    for index in sorted(range(len(prompts)), key=prompts.__getitem__):
        if group and sum(len(prompts[i]) + answer for i in [*group, index]) > room:
            yield group
            group = []
        group.append(index)
    yield group


def serves_exactly(tree: PrefixTree, plain: Engine) -> bool:
    """Whether the architecture allows the tree, and the tree then matches a plain pass."""
    network = tree.network
    trunk = tuple(range(10, 22))
    requests = [Request(trunk, (30, 31)), Request((*trunk[:3], 40, 41), (30, 31))]
    tolerance = 1e-3 if network.dtype == torch.float32 else 1.0
    try:
        if not _has_plain_attention(network):
            return False
        with torch.inference_mode():
            ours, theirs = tree.score(requests), plain.score(requests)
    except Exception:  # However a network rejects the mask or the cache, the answer is no.
        return False
    finally:
        tree.forget()
    return all(
        abs(first - second) < tolerance
        for one, other in zip(ours, theirs, strict=True)
        for first, second in zip(one.log_probs, other.log_probs, strict=True)
    )


def _has_plain_attention(network: Any) -> bool:
    """A short trial cannot reveal a window or a rescaling, so those are read from the config."""
    config = network.config.get_text_config()
    arguments = inspect.signature(network.forward).parameters
    return (
        {"position_ids", "cache", "logits_to_keep"} <= arguments.keys()
        and network.is_backend_compatible()
        and not rescales_positions(config)
        and layer_kinds(config) == {DynamicLayer}
    )
