"""An entailment model, loaded from a folder or by its name on Hugging Face."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from . import UnusableModelError
from .networks import BY_MODEL_TYPE

# The revision is fixed, because the published error rates are those of these weights.
DEFAULT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
# Data only: no Python file and no pickle is ever fetched or opened.
FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Entailment:
    def __init__(self, model: str) -> None:
        config = json.loads(_fetch(model, "config.json").read_bytes())
        # Checked before the weights are downloaded.
        family = BY_MODEL_TYPE.get(config.get("model_type"))
        if family is None:
            raise UnusableModelError(
                f"its type is {config.get('model_type')!r}, not {' or '.join(BY_MODEL_TYPE)}"
            )
        labels = {name.lower(): int(index) for index, name in config.get("id2label", {}).items()}
        if "entailment" not in labels:
            raise UnusableModelError("it has no label `entailment`, so it does another task")
        self._label = labels["entailment"]

        settings = json.loads(_fetch(model, "tokenizer.json").read_bytes())
        self._special = {token["id"] for token in settings["added_tokens"] if token["special"]}
        # Many tokenizers are saved with truncation on, which would hide the end of a text.
        loaded: Any = Tokenizer.from_str(
            json.dumps(settings | {"truncation": None, "padding": None})
        )
        self._is_compiled = hasattr(loaded, "compile")  # From tokenizers 1.0 on.
        self._tokenizer = loaded.compile() if self._is_compiled else loaded

        stored = load_file(_fetch(model, "model.safetensors"))
        weights = {name: stored.pop(name).astype(np.float32, copy=False) for name in list(stored)}
        self._network = family(config, weights)
        self._scores: dict[tuple[str, str], float] = {}

    def fits(self, one: str, other: str) -> bool:
        return len(self._encode(one, other)) <= self._network.window

    def reads(self, word: str) -> bool:
        """False if `word` would reach the model as "unknown", as a separator or not at all."""
        tokens = self._tokenizer.encode(word, add_special_tokens=False).ids
        return bool(tokens) and self._special.isdisjoint(tokens)

    def both_ways(self, old: str, new: str) -> tuple[float, float]:
        """The probabilities that `old` implies `new`, and that `new` implies `old`."""
        if (old, new) not in self._scores:
            tokens = np.array([self._encode(old, new), self._encode(new, old)], np.int64)
            scores = self._network.probabilities(tokens)[:, self._label]
            self._scores[old, new], self._scores[new, old] = map(float, scores)
        return self._scores[old, new], self._scores[new, old]

    def _encode(self, premise: str, hypothesis: str) -> list[int]:
        if self._is_compiled:
            return list(self._tokenizer.encode((premise, hypothesis)).ids)
        return list(self._tokenizer.encode(premise, hypothesis).ids)


def _fetch(model: str, file: str) -> Path:
    if model == "default":
        return _download(DEFAULT, file, DEFAULT_REVISION)
    folder = Path(model).expanduser()
    if not (folder.is_absolute() or model.startswith(".")):
        # Or adding a folder to the project would replace the pinned model.
        if folder.is_dir():
            raise UnusableModelError(f"that is a name on Hugging Face; the folder is ./{model}")
        return _download(model, file, None)
    if not (folder / file).is_file():
        raise UnusableModelError(f"there is no {folder / file}; a model is {', '.join(FILES)}")
    return folder / file


def _download(repository: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # A model that is here needs no network, and does not change under its user.
    cached = try_to_load_from_cache(repository, file, revision=revision)
    return Path(
        cached if isinstance(cached, str) else hf_hub_download(repository, file, revision=revision)
    )
