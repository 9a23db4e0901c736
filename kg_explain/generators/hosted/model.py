"""A chat model on a server, as the rest of the program sees it."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from graph_store.errors import InputError, ServiceError
from kg_explain.generators.hosted.failures import (
    GENERATOR_FLAGS,
    DeniedError,
    FilteredError,
    Flags,
    NotFoundError,
    RejectedError,
)
from kg_explain.generators.hosted.meter import TokenMeter
from kg_explain.generators.hosted.replies import read_reply, usage
from kg_explain.generators.hosted.responses import as_completion, responses_request
from kg_explain.generators.hosted.scoring import Route, ScoreReply, read_score, scoring_request
from kg_explain.generators.hosted.server import Server
from kg_explain.generators.messages import Messages, tool_options
from kg_explain.generators.model import Abilities
from kg_explain.generators.oracle import estimated_tokens
from kg_explain.generators.remote_oracle import RemoteReply
from perturb.games.oracle import Reply, Score

DEFAULT_MAX_NEW_TOKENS = 512
_NAMES_SHOWN = 8
_OUR_FIELDS = {
    "model": "Use --model.",
    "max_tokens": "Use --max-new-tokens.",
    "max_completion_tokens": "Use --max-new-tokens.",
    "messages": "Use --template, or a trace.",
    "stream": "Leave it out.",
    "n": "Leave it out.",
}

Scoring = Route | Literal["other_prompt"] | None
"""How a server scores an answer; or that it scores it after another prompt, or not at all."""


class HostedModel(Abilities):
    """A `LanguageModel` that takes one prompt a request, from `concurrency` threads at once."""

    deterministic = False
    window = None

    def __init__(
        self,
        base_url: str,
        name: str | None,
        *,
        concurrency: int = 4,
        timeout: float = 60,
        max_new_tokens: int = DEFAULT_MAX_NEW_TOKENS,
        extra_body: str = "{}",
        flags: Flags = GENERATOR_FLAGS,
        uses_responses: bool = False,
        has_instructions: bool = False,
    ) -> None:
        """`extra_body` is a JSON object, whose fields go into every request.

        With `uses_responses` the Responses API is asked. With `has_instructions` too, the first
        message is sent as its `instructions`.
        """
        self.uses_responses, self._has_instructions = uses_responses, has_instructions
        self.lacks_responses = False
        """Whether the server has no Responses API, so that chat completions were used."""
        self.concurrency = concurrency
        self.scoring: Scoring = None
        self.probed = False
        self._server = Server(base_url, timeout, flags)
        self._flags = flags
        self._extra: dict[str, Any] = json.loads(extra_body)
        for field in sorted(self._extra.keys() & _OUR_FIELDS.keys()):
            raise InputError(f"--extra-body cannot set {field}. {_OUR_FIELDS[field]}")
        self._name = name
        self._max_new_tokens = max_new_tokens
        self._meter = TokenMeter()
        self._limit_field = "max_tokens"
        self._temperature_refused = False
        self._naming = threading.Lock()

    @property
    def name(self) -> str:
        """The name that was given, or else that of the server's only model."""
        with self._naming:
            self._name = self._name or self._only_model()
            return self._name

    @property
    def identity(self) -> dict[str, str | int | float | None]:
        limit = self._max_new_tokens
        extra = {"extra_body": json.dumps(self._extra, sort_keys=True)} if self._extra else {}
        extra |= {"api": "responses"} if self.uses_responses else {}
        return {"name": self.name, "server": self._server.name, "max_new_tokens": limit, **extra}

    @property
    def route(self) -> Route | None:
        """How the server scores an answer, once a probe has shown that it does."""
        return None if self.scoring == "other_prompt" else self.scoring

    @property
    def can_score(self) -> bool:
        return self.route is not None

    def count_tokens(self, prompt: Messages) -> int:
        """At least the prompt's length, and close to it once the server has counted its like."""
        return self._meter.most(prompt)

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        """Answer each prompt, at temperature 0 where the model allows it."""
        return [self.answer(prompt) for prompt in prompts]

    def score(self, prompts: Sequence[Messages], answer: Reply) -> list[Score]:
        """The log-probability of `answer.text`."""
        scores = []
        for prompt in prompts:
            score = self.read_by(self.route, prompt, answer.text).score if self.route else None
            if score is None:
                raise ServiceError(
                    f"{self._server.name} no longer scores answers. Run `kg-explain cache clear`."
                )
            scores.append(score)
        return scores

    def read_by(
        self, route: Route, prompt: Messages, answer: str, *, retry: bool = True
    ) -> ScoreReply:
        """Ask for an answer's score in one way, which the server may not offer."""
        path, body = scoring_request(route, prompt, answer)
        ours = {"model": self.name, "max_tokens": 1, "temperature": 0}
        body = self._with_extra({}) | body | ours
        try:
            reply = self._server.request(path, body, retry=retry)
        except RejectedError:
            return ScoreReply(0)
        sent = usage(reply, "prompt_tokens")
        if sent is None:
            return ScoreReply(self.count_tokens(prompt) + self._max_new_tokens + 1)
        return read_score(route, reply, sent, answer)

    def answer(self, prompt: Messages) -> RemoteReply:
        """One answer, with what the server said about it."""
        try:
            sent = self._chat(prompt)
        except FilteredError:
            read = sum(len(message.content) for message in prompt)
            return RemoteReply("", refusal="filtered", **estimated_tokens(read, ""))
        reply = read_reply(sent, self.count_tokens(prompt), self._max_new_tokens)
        if reply is None:
            raise ServiceError(
                f"{self._server.name} sent no answer ({self._server.quote(sent)}). "
                "Check the server and run again: finished calls are cached."
            )
        if reply.prompt_tokens:
            self._meter.record(prompt, reply.prompt_tokens)
        refusal = self._server.quote(reply.refusal) if reply.refusal else None
        return replace(reply, refusal=refusal, temperature_refused=self._temperature_refused)

    def _chat(self, prompt: Messages) -> dict[str, Any]:
        body = {"model": self.name, "messages": [message.to_request() for message in prompt]}
        body |= tool_options(prompt)
        while True:
            greedy = {} if self._temperature_refused else {"temperature": 0}
            options = self._with_extra({self._limit_field: self._max_new_tokens, **greedy})
            try:
                return self._request(body | options, prompt)
            except RejectedError as error:
                is_ours = greedy and "temperature" not in self._extra
                if "max_tokens" in options and _wants_new_limit(error.complaint):
                    self._limit_field = "max_completion_tokens"
                elif is_ours and "temperature" in error.complaint:
                    self._temperature_refused = True
                else:
                    raise

    def _request(self, body: dict[str, Any], prompt: Messages) -> dict[str, Any]:
        if self.uses_responses and not self.lacks_responses:
            with suppress(NotFoundError):
                sent = responses_request(body, prompt, self._has_instructions)
                return as_completion(self._server.request("/responses", sent))
        reply = self._server.request("/chat/completions", body)
        self.lacks_responses = self.uses_responses
        return reply

    def _with_extra(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The user's fields replace ours, and null takes one out."""
        return {
            key: value for key, value in {**options, **self._extra}.items() if value is not None
        }

    def _only_model(self) -> str:
        try:
            names = [str(model["id"]) for model in self._server.request("/models")["data"]]
        except DeniedError:
            raise
        except (RejectedError, LookupError, TypeError):
            names = []
        if len(names) == 1:
            return names[0]
        offered = self._server.quote(", ".join(names[:_NAMES_SHOWN]))
        listed = f"{len(names)} models, such as {offered}" if names else "no models"
        raise InputError(f"{self._server.name} lists {listed}. Name one with {self._flags.model}.")


def _wants_new_limit(complaint: str) -> bool:
    """A complaint that the limit is too large can name both fields too."""
    named = "max_tokens" in complaint or "max_completion_tokens" in complaint
    return named and bool(re.search("support|instead|unrecogni|unknown|deprecat", complaint, re.I))
