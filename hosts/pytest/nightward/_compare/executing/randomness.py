"""Makes every source of random values give the same ones to each program."""

from __future__ import annotations

import os
import random
import sys
import tempfile
import uuid
from hashlib import shake_128
from itertools import count
from typing import Any

# Above any real id, so that it names no other process.
_PROCESS_ID = 4_200_000
_NETWORK_ADDRESS = 0x0123_4567_89AB


class Randomness:
    def __init__(self) -> None:
        self._seed = 0
        self._draws = count()

    def install(self) -> None:
        real_seed = random.Random.seed

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            real_seed(generator, self._bytes(16) if a is None else a, version)

        type.__setattr__(random.Random, "seed", seed)
        vars(random).update(_urandom=self._bytes, seed=vars(random)["_inst"].seed)
        vars(os).update(urandom=self._bytes, getpid=_process_id)
        vars(uuid)["_node"] = _NETWORK_ADDRESS
        self._seed_global = random.seed

    def reset(self, seed: int) -> None:
        self._seed, self._draws = seed, count()
        self._seed_global(seed)
        vars(tempfile)["_name_sequence"] = map("{:08d}".format, count(seed * 10_000 + 1))
        vars(uuid).update(_last_timestamp=None, _last_timestamp_v6=None, _last_timestamp_v7=None)
        if seed_numpy := getattr(sys.modules.get("numpy.random"), "seed", None):
            seed_numpy(seed)

    def _bytes(self, size: int, /) -> bytes:
        if size < 0:
            raise ValueError("negative argument not allowed")
        return shake_128(b"%d %d" % (self._seed, next(self._draws))).digest(size)


def _process_id() -> int:
    return _PROCESS_ID


def move_addresses(salt: int) -> list[object]:
    """Objects that take up some places of each size, for as long as the caller keeps them."""
    if not salt:
        return []
    generator = random.Random(salt)
    kept: list[object] = [object() for _ in range(generator.randrange(1, 64))]
    for size in [*range(2, 512, 16), 1000, 5000]:
        kept.extend(bytes(size) for _ in range(generator.randrange(1, 64)))
    return kept
