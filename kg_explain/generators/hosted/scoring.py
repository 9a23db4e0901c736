"""The two ways in which a server can give the log-probability of an answer that we supply.

`prompt_logprobs` goes through the chat endpoint, so the server applies its own chat template.
`echo` sends plain text, which is the chat prompt only where the template adds nothing.
Neither gives the end token's probability, so a score is that of the answer's words alone.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from kg_explain.generators.messages import Messages, tool_options
from perturb.games.oracle import Score

Route = Literal["prompt_logprobs", "echo"]
Tokens = list[tuple[str, Any]]


class ScoreReply(NamedTuple):
    """What a request for a score cost, and any score, with the tokens before the answer."""

    tokens: int
    score: Score | None = None
    prompt_tokens: int | None = None


def scoring_request(route: Route, prompt: Messages, answer: str) -> tuple[str, dict[str, Any]]:
    """The path and body that ask for the probability of each token sent."""
    if route == "echo":
        text = "\n".join(message.content for message in prompt)
        gap = "" if text[-1:].isspace() else " "
        return "/completions", {"prompt": text + gap + answer, "echo": True, "logprobs": 1}
    return "/chat/completions", {
        "messages": [*(m.to_request() for m in prompt), {"role": "assistant", "content": answer}],
        **tool_options(prompt),
        "continue_final_message": True,
        "add_generation_prompt": False,
        "prompt_logprobs": 0,
    }


def read_score(route: Route, reply: Mapping[str, Any], sent: int, answer: str) -> ScoreReply:
    """No score unless all `sent` tokens came back: a server may ignore us and still say 200."""
    try:
        tokens = (_echoed(reply) if route == "echo" else _listed(reply))[:sent]
        start = _answer_start(tokens, answer)
        log_probs = tuple(float(log_prob) for _, log_prob in tokens[start:])
    except (LookupError, TypeError, ValueError, AttributeError):
        return ScoreReply(sent + 1)
    if len(tokens) != sent or not start or not log_probs or not all(map(math.isfinite, log_probs)):
        return ScoreReply(sent + 1)
    first, *rest = (text for text, _ in tokens[start:])
    pieces = (first.lstrip(), *rest)
    # A character that spans tokens is not spelt by any of them.
    score = Score(math.fsum(log_probs), tokens=sent + 1)
    if "".join(pieces) == answer:
        score = replace(score, pieces=pieces, piece_log_probs=log_probs)
    return ScoreReply(sent + 1, score, start)


def _echoed(reply: Mapping[str, Any]) -> Tokens:
    found = reply["choices"][0]["logprobs"]
    return list(zip(found["tokens"], found["token_logprobs"], strict=True))


def _listed(reply: Mapping[str, Any]) -> Tokens:
    """Each position lists the token that was sent first. The very first has no probability."""
    sent: list[Any] = [next(iter(p.values())) if p else {} for p in reply["prompt_logprobs"]]
    return [(token.get("decoded_token") or "", token.get("logprob")) for token in sent]


def _answer_start(tokens: Tokens, answer: str) -> int:
    start, letters = len(tokens), len("".join(answer.split()))
    while start and letters > 0:
        start -= 1
        letters -= len("".join(tokens[start][0].split()))
    return start
