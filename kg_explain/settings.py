"""Every option that shapes an explanation. The flags and the stored setup come from here."""

import difflib
import json
import os
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, field_validator

from graph_store.errors import InputError
from kg_explain.document.record import Depth
from perturb.vocabulary import Method

DEFAULT_CHECKER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_CHECKER = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
LOCAL_CHECKER = "local"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_MODEL = "google/flan-t5-base"

Positive = Annotated[int, Field(ge=1)]
Money = Annotated[float, Field(ge=0)]
Sameness = Literal["auto", "text", "entities", "embedding", "judge"]


def _flag(default: Any, metavar: str, meaning: str) -> Any:
    """An option that is also a flag of the command line."""
    return Field(default, description=meaning, json_schema_extra={"metavar": metavar})


class Settings(BaseModel):
    """The options of `explain`. None means the default, which may depend on the other options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    depth: Depth = _flag("standard", "read|quick|standard|deep", "How much to compute.")
    budget: Positive | None = _flag(None, "CALLS", "The most model calls for one question.")
    token_cap: Positive | None = _flag(None, "N", "The most tokens to spend on one question.")
    seed: Annotated[int, Field(ge=0)] = _flag(0, "N", "Seeds every random choice.")
    method: Method = _flag("adaptive", "NAME", f"The estimator: {', '.join(get_args(Method))}.")
    influence: bool = _flag(
        False, "", "Also measure Shapley influence for an answer of several claims. It takes calls."
    )
    same: Sameness = _flag("auto", "KIND", f"When answers match: {', '.join(get_args(Sameness))}.")
    span: str | None = _flag(None, "TEXT", "Find the facts behind these words of the answer.")
    checker: str | None = _flag(
        None,
        "NAME",
        "The model that reads claims, or `local`. Default: a hosted --model, else local.",
    )
    checker_url: str | None = _flag(
        None, "URL", "A server whose chat model is the checker. Key: KG_EXPLAIN_CHECKER_KEY."
    )
    checker_max_tokens: Positive = _flag(8192, "N", "The longest reply of a chat checker.")
    labels: str | None = _flag(
        None, "FILE", "Your corrected verdicts. A chat checker learns from them."
    )
    price: tuple[Money, Money] | None = _flag(
        None, "IN,OUT", "Money for a million input and output tokens, to show a sum."
    )

    top_k: Positive = _flag(20, "N", "Facts to retrieve.")
    hops: Annotated[int, Field(ge=1, le=8)] = _flag(4, "N", "The longest path to retrieve.")
    encoder: str | None = _flag(None, "NAME", f"The retriever's model. Default: {DEFAULT_ENCODER}.")
    query_prefix: str = _flag("", "TEXT", "What the encoder wants before a question.")
    passage_prefix: str = _flag("", "TEXT", "What the encoder wants before a fact.")
    passages: bool = _flag(False, "", "Put the facts' source passages in the prompt too.")

    model: str | None = _flag(
        None, "NAME", f"A Hugging Face name or folder. Default: {DEFAULT_MODEL}."
    )
    template: str | None = _flag(None, "FILE", "A prompt with {facts} and {question} in it.")
    max_new_tokens: Positive | None = _flag(None, "N", "The longest answer.")
    dtype: Literal["float32", "bfloat16"] = _flag(
        "float32", "float32|bfloat16", "bfloat16 is faster, and moves scores."
    )
    device: str | None = _flag(
        None, "cpu|cuda|mps", "Where local models run. Default: the best there is."
    )
    base_url: str | None = _flag(
        None, "URL", "An OpenAI-compatible server for --model. Key: OPENAI_API_KEY."
    )
    extra_body: dict[str, JsonValue] | None = _flag(
        None, "JSON", "Fields to add to each request to the server. They are saved."
    )
    concurrency: Annotated[int, Field(ge=1, le=256)] = _flag(
        4, "N", "Requests to the server at one time."
    )
    timeout: Annotated[float, Field(gt=0)] = _flag(
        60, "SECONDS", "How long to wait for each reply."
    )

    cache: bool = _flag(True, "", "Neither read nor write the cache of model calls.")
    cache_id: str | None = None

    @field_validator("model", "encoder", "checker", "labels", mode="before")
    @classmethod
    def _folder_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("price", mode="before")
    @classmethod
    def _price_as_pair(cls, value: object) -> object:
        pair = value.split(",") if isinstance(value, str) else value
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError("give the money for a million input and output tokens, as in 2.5,10")
        return pair

    @field_validator("extra_body", mode="before")
    @classmethod
    def _body_as_object(cls, value: object) -> object:
        try:
            return json.loads(
                json.dumps(json.loads(value) if isinstance(value, str) else value, allow_nan=False)
            )
        except (ValueError, TypeError):
            raise ValueError('give a JSON object, as in {"reasoning_effort": "low"}') from None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Check options as a user gave them. One that is None takes its default."""
        for name in options.keys() - cls.model_fields.keys():
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(cls.model_fields)}."
            raise InputError(f"There is no option {name}. {fix}")
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            rule = fault["msg"].replace("Input should", "it should").removeprefix("Value error, ")
            raise InputError(f"{fault['loc'][0]} cannot be {fault['input']}: {rule}.") from None

    def changed(self, **options: Any) -> Self:
        """These settings with some options replaced."""
        return self.of(**{**self.model_dump(exclude_unset=True), **options})
