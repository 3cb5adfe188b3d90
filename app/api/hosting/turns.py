"""Keeps one shop's flood of calls from standing in front of the other shops' calls."""

import asyncio
from collections import deque

CALLS_IN_A_TURN = 8


class Turns:
    """Admits a few of a shop's calls in each round of the event loop.

    Between two rounds the loop reads its sockets, so another shop's call waits for those few.
    """

    def __init__(self) -> None:
        self._admitted = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def take(self) -> None:
        if self._admitted == CALLS_IN_A_TURN:
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn
            return
        if not self._admitted:
            asyncio.get_running_loop().call_soon(self._next_round)
        self._admitted += 1

    def _next_round(self) -> None:
        self._admitted = min(len(self._waiting), CALLS_IN_A_TURN)
        for _ in range(self._admitted):
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
        if self._admitted:
            asyncio.get_running_loop().call_soon(self._next_round)
