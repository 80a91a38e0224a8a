"""Runs coroutines and reads async iterators. asyncio is loaded on use, because that is slow."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable
from typing import Any


def awaited(value: Awaitable[Any]) -> Any:
    import asyncio

    # Kept out of the task, because asyncio takes the repr of a task's result.
    results = []

    async def wait() -> None:
        results.append(await value)

    asyncio.run(wait())
    return results[0]


def read_into(items: list[object], iterator: AsyncIterator[object], most: int) -> None:
    """`items` keeps what came before an exception."""

    async def read() -> None:
        async for item in iterator:
            items.append(item)
            if len(items) >= most:
                break

    awaited(read())
