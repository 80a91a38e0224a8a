"""The forward pass of DeBERTa-v3 and RoBERTa classifiers.

It is NumPy because PyTorch from PyPI brings gigabytes of CUDA to Linux, and not every model has an
ONNX file. Weights are only ever numbers here: nothing from a model's repository is run.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import UnusableModelError

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


class Network(ABC):
    """What the two families share: layers of attention, each followed by two dense layers."""

    #: The prefix of the encoder's weights.
    body: str
    #: Settings that change the computation: (the one value implemented, the value if absent).
    requires: Mapping[str, tuple[object, object]]

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        for key, (implemented, default) in self.requires.items():
            if (value := config.get(key, default)) != implemented:
                raise UnusableModelError(f"its `{key}` is {value!r}; only {implemented!r} can run")
        self.config = config
        self.weights = weights
        self.layers = [
            f"{self.body}.encoder.layer.{index}" for index in range(config["num_hidden_layers"])
        ]

    @property
    @abstractmethod
    def window(self) -> int:
        """The most tokens that one input may have."""

    @abstractmethod
    def embed(self, tokens: Integers) -> Floats: ...

    @abstractmethod
    def attend(self, layer: str, states: Floats) -> Floats: ...

    @abstractmethod
    def classify(self, first_state: Floats) -> Floats: ...

    def probabilities(self, tokens: Integers) -> Floats:
        """Each label's probability for each row of `tokens`. Rows are not padded."""
        states = self.norm(f"{self.body}.embeddings", self.embed(tokens))
        for layer in self.layers:
            attended = self.dense(f"{layer}.attention.output.dense", self.attend(layer, states))
            states = self.norm(f"{layer}.attention.output", states + attended)
            widened = _gelu(self.dense(f"{layer}.intermediate.dense", states))
            narrowed = self.dense(f"{layer}.output.dense", widened)
            states = self.norm(f"{layer}.output", states + narrowed)
        return _softmax(self.classify(states[:, 0]))

    def dense(self, name: str, states: Floats) -> Floats:
        # One product for the whole batch, which reads the weights once.
        rows = states.reshape(-1, states.shape[-1]) @ self.weights[f"{name}.weight"].T
        rows += self.weights[f"{name}.bias"]
        return rows.reshape(*states.shape[:-1], -1)

    def norm(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(-1, keepdims=True)
        centred /= np.sqrt(centred.var(-1, keepdims=True) + self.config["layer_norm_eps"])
        centred *= self.weights[f"{name}.LayerNorm.weight"]
        centred += self.weights[f"{name}.LayerNorm.bias"]
        return np.asarray(centred)

    def heads(self, layer: str, projection: str, states: Floats) -> Floats:
        """Project `states`, as (batch, head, token, feature)."""
        projected = self.dense(f"{layer}.attention.self.{projection}", states)
        split = projected.reshape(*states.shape[:2], self.config["num_attention_heads"], -1)
        return split.swapaxes(1, 2)


class Deberta(Network):
    body = "deberta"
    requires = {  # noqa: RUF012
        "hidden_act": ("gelu", "gelu"),
        "pooler_hidden_act": ("gelu", "gelu"),
        "relative_attention": (True, False),
        "share_att_key": (True, False),
        "position_biased_input": (False, True),
        "norm_rel_ebd": ("layer_norm", "none"),
        "pos_att_type": (["p2c", "c2p"], None),
        "max_relative_positions": (-1, -1),
        "type_vocab_size": (0, 0),
        "conv_kernel_size": (0, 0),
    }

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        super().__init__(config, weights)
        distances = self.norm("deberta.encoder", weights["deberta.encoder.rel_embeddings.weight"])
        # These do not depend on the text, and would cost more than a sentence does.
        self.distance_heads = {
            layer: [self.heads(layer, name, distances[None]) for name in ("query_proj", "key_proj")]
            for layer in self.layers
        }
        self.buckets = _distance_buckets(self.window, config["position_buckets"])

    @property
    def window(self) -> int:
        return int(self.config["max_position_embeddings"])

    def embed(self, tokens: Integers) -> Floats:
        return self.weights["deberta.embeddings.word_embeddings.weight"][tokens]

    def attend(self, layer: str, states: Floats) -> Floats:
        query, key, value = (
            self.heads(layer, name, states) for name in ("query_proj", "key_proj", "value_proj")
        )
        length = states.shape[1]
        buckets = self.buckets[:length, :length]
        used = slice(buckets.min(), buckets.max() + 1)
        buckets = buckets - used.start
        distance_query, distance_key = (
            heads[:, :, used].swapaxes(2, 3) for heads in self.distance_heads[layer]
        )
        position = np.arange(length)
        scores = query @ key.swapaxes(2, 3)
        scores += (query @ distance_key)[:, :, position[:, None], buckets]
        scores += (key @ distance_query)[:, :, position[None, :], buckets]
        return _mix(scores / math.sqrt(3 * query.shape[-1]), value)

    def classify(self, first_state: Floats) -> Floats:
        return self.dense("classifier", _gelu(self.dense("pooler.dense", first_state)))


class Roberta(Network):
    body = "roberta"
    requires = {  # noqa: RUF012
        "hidden_act": ("gelu", "gelu"),
        "position_embedding_type": ("absolute", "absolute"),
    }

    @property
    def first_position(self) -> int:
        return int(self.config["pad_token_id"]) + 1

    @property
    def window(self) -> int:
        return int(self.config["max_position_embeddings"]) - self.first_position

    def embed(self, tokens: Integers) -> Floats:
        words, positions, segments = (
            self.weights[f"roberta.embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        return words[tokens] + positions[self.first_position :][: tokens.shape[1]] + segments[:1]

    def attend(self, layer: str, states: Floats) -> Floats:
        query, key, value = (self.heads(layer, name, states) for name in ("query", "key", "value"))
        return _mix(query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1]), value)

    def classify(self, first_state: Floats) -> Floats:
        pooled = np.tanh(self.dense("classifier.dense", first_state))
        return self.dense("classifier.out_proj", pooled)


BY_MODEL_TYPE: Mapping[str, type[Network]] = {"deberta-v2": Deberta, "roberta": Roberta}


def _distance_buckets(length: int, count: int) -> Integers:
    """For each two positions, their row of the table of distances: exact if near, else by log."""
    distance = np.arange(length)[:, None] - np.arange(length)[None, :]
    near = count // 2
    ratio = np.log(np.maximum(abs(distance), near) / near) / math.log((length - 1) / near)
    far = np.sign(distance) * (np.ceil(ratio * (near - 1)) + near)
    signed = np.where(abs(distance) <= near, distance, far)
    return np.asarray(np.clip(signed + count, 0, 2 * count - 1), np.int64)


def _mix(scores: Floats, value: Floats) -> Floats:
    mixed = (_softmax(scores) @ value).swapaxes(1, 2)
    return mixed.reshape(*mixed.shape[:2], -1)


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def _gelu(x: Floats) -> Floats:
    """NumPy has no erf, so this is Abramowitz and Stegun's 7.1.26, within 1.5e-7 of it."""
    size = np.abs(x)
    t = 1 / (1 + (0.3275911 / math.sqrt(2)) * size)
    tail = 1.061405429 * t
    for coefficient in (-1.453152027, 1.421413741, -0.284496736, 0.254829592):
        tail += coefficient
        tail *= t
    tail *= np.exp(-0.5 * size * size)
    return np.asarray(np.maximum(x, 0) - 0.5 * size * tail)
