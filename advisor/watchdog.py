"""Ending a request at its deadline. httpx limits only each silence, which a slow trickle never reaches."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from advisor.errors import AdvisorError
from advisor.failures import out_of_time
from advisor.retry import caller_left

POLL_SECONDS = 0.1


class Watchdog:
    """Around one request, with `trace` as its httpx extension. Closing the socket stops the model too."""

    def __init__(self, deadline: float, is_abandoned: Callable[[], bool]) -> None:
        self._deadline = deadline
        self._is_abandoned = is_abandoned
        self._sockets: list[socket.socket] = []
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._error: AdvisorError | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):  # a duplicate, because TLS takes the original over
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())

    def _watch(self) -> None:
        while not self._finished.wait(POLL_SECONDS):
            if time.monotonic() > self._deadline or self._is_abandoned():
                self._error = out_of_time() if time.monotonic() > self._deadline else caller_left()
                for connection in self._sockets:
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> "Watchdog":
        self._thread.start()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._finished.set()
        self._thread.join()
        for connection in self._sockets:
            connection.close()
        if self._error and isinstance(error, Exception):  # whatever the cut looked like to the reader
            raise self._error from None
