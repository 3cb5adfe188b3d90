"""Background tasks that outlive their own failures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import NamedTuple, NoReturn

from app.domain.errors import Problem, Unavailable

FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 15
LONGEST_REST_SECONDS = 900

current_shop: ContextVar[str | None] = ContextVar("shop", default=None)
"""The name of the hosted shop that is being worked for. The log gives it."""

log = logging.getLogger(__name__)


class Task(NamedTuple):
    name: str
    """As `/readyz` and the status call show it."""
    step: Callable[[], Awaitable[None]]
    pause: float = 0
    """Seconds between two steps."""
    wake: asyncio.Event | None = None
    """With this, a step that succeeded is repeated only once it is set, or after a long rest."""


async def repeat(task: Task, failing: set[str]) -> NoReturn:
    """Run the step for ever. The task's name is in `failing` from a failure to the next success."""
    retry_seconds = FIRST_RETRY_SECONDS
    while True:
        pause, wake = task.pause, None
        if task.wake:
            task.wake.clear()
        try:
            await task.step()
        except Unavailable:
            # An outage is not this task's fault, and the follower reports it for all tasks.
            pause = max(pause, FIRST_RETRY_SECONDS)
        except Exception as error:
            log_failure(f"{task.name} failed, and will be tried again", error)
            failing.add(task.name)
            pause, retry_seconds = retry_seconds, min(2 * retry_seconds, LONGEST_RETRY_SECONDS)
        else:
            failing.discard(task.name)
            retry_seconds, wake = FIRST_RETRY_SECONDS, task.wake
        if pause:
            await asyncio.sleep(pause)
        if wake:
            with suppress(TimeoutError):
                await asyncio.wait_for(wake.wait(), LONGEST_REST_SECONDS)


def log_failure(message: str, error: Exception) -> None:
    """An unexpected exception's text may quote a user's id, so only its traceback is logged."""
    if isinstance(error, Problem | OSError):
        log.warning(message, extra={"error": str(error)})
    else:
        log.error(message, exc_info=error)
