"""Finding a model's files, and refusing what cannot answer questions, without importing torch."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graph_store.errors import InputError

_EXAMPLE = "such as google/flan-t5-base"
_WRITERS = ("ForCausalLM", "ForConditionalGeneration", "LMHeadModel", "MTModel", "DecoderModel")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "*.model", "merges.txt")
_HUB_SECONDS = 30
_SAMPLES, _SAMPLE_BYTES = 1024, 16384


@dataclass(frozen=True)
class Checkpoint:
    """A model's files. `revision` is the hub's commit, or a fingerprint of a folder."""

    name: str
    revision: str
    folder: Path | None
    """None while some of the files are still to be downloaded."""

    def identity(self, dtype: str, max_new_tokens: int) -> dict[str, str | int | float | None]:
        """Everything besides the prompt that changes this model's answers."""
        files = {"name": self.name, "revision": self.revision}
        return {**files, "dtype": dtype, "max_new_tokens": max_new_tokens}


def find_checkpoint(name: str) -> Checkpoint:
    """The files of a model that writes text."""
    return find_files(name, _EXAMPLE, _check_suitable)


def find_files(
    name: str, example: str, check: Callable[[str, Path], None] = lambda name, folder: None
) -> Checkpoint:
    """Look in the folder of that name, then in the download cache, and only then on the hub."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        if not (folder / "config.json").is_file():
            raise InputError(f"{name} has no config.json. Give a folder made by save_pretrained.")
        check(name, folder)
        return Checkpoint(name, _fingerprint(folder), folder)
    if folder.exists() or name.startswith(("/", ".", "~")) or name.count("/") > 1:
        raise InputError(f"{name!r} is not a folder. Give a model's folder or name, {example}.")
    folder = _hub_snapshot(name, example)
    check(name, folder)
    return Checkpoint(name, folder.name, folder if _is_complete(folder) else None)


def revision_on_disk(name: str) -> str | None:
    """The revision of a model's folder, with its subfolders, or of its download. Asks no hub."""
    with suppress(InputError, OSError, ValueError):
        if name and (folder := Path(name).expanduser()).is_dir():
            return _fingerprint(folder, ("*.json", "vocab.txt", "*/*.json", "*/*.safetensors"))
        import huggingface_hub as hub

        if isinstance(found := hub.try_to_load_from_cache(name, "config.json"), str):
            return Path(found).parent.name
    return None


def _hub_snapshot(name: str, example: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub import errors

    log = logging.getLogger("huggingface_hub")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        found = hub.try_to_load_from_cache(name, "config.json")
        if not isinstance(found, str):
            # Asked once first, because a download that fails is retried for half a minute.
            hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
            found = hub.hf_hub_download(name, "config.json")
    except errors.GatedRepoError as error:
        raise InputError(
            f"The model {name} is gated. Accept its terms on the hub and run `hf auth login`."
        ) from error
    except Exception as error:  # The hub's errors share no base class.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise InputError(
                f"No model {name!r} was found. Give a Hugging Face name, {example}, or a folder."
            ) from error
        raise InputError(
            f"The model {name!r} is not downloaded, and the hub cannot be reached. "
            "Check the name and the connection, or give a folder."
        ) from error
    finally:
        log.setLevel(level)
    return Path(found).parent


def _check_suitable(name: str, folder: Path) -> None:
    try:
        kinds = json.loads((folder / "config.json").read_bytes()).get("architectures")
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"The config.json of {name} is damaged. Fetch it again.") from error
    if isinstance(kinds, list) and kinds and not any(str(k).endswith(_WRITERS) for k in kinds):
        raise InputError(
            f"{name} is a {kinds[0]}, which does not write text. "
            f"Choose a causal or encoder-decoder model, {_EXAMPLE}."
        )


def _is_complete(folder: Path) -> bool:
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return has_vocabulary and any(_has_weights(folder, weights) for weights in _WEIGHTS)


def _has_weights(folder: Path, weights: str) -> bool:
    index = folder / f"{weights}.index.json"
    files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else [weights]
    return all((folder / file).exists() for file in set(files))


def _fingerprint(folder: Path, also: tuple[str, ...] = ()) -> str:
    """Hash small files whole and large ones at even steps: reading gigabytes would delay each run.

    Training changes whole tensors, which the steps meet. Copying a folder keeps its fingerprint.
    """
    digest = hashlib.blake2b(digest_size=16)
    patterns = ("*.safetensors", "*.bin", "*config.json", "*.jinja", *_VOCABULARIES, *also)
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        try:
            size = path.stat().st_size
            digest.update(f"{path.name}:{size}".encode(errors="replace"))
            with path.open("rb") as file:
                for offset in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                    file.seek(offset)
                    digest.update(file.read(_SAMPLE_BYTES))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Fetch it again.") from error
    return digest.hexdigest()
