"""The Jupyter kernel that executes a chapter, and its termination by a signal."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from weakref import WeakSet

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

_TERMINATION_SIGNALS = [
    member for member in signal.Signals if member.name in ("SIGINT", "SIGTERM", "SIGHUP")
]
_SIGNAL_EXIT_OFFSET = 128  # the shell's convention: the exit status is 128 + the signal number


class ChapterKernelManager(AsyncKernelManager):
    """Starts ipykernel with `sys.executable`, whichever kernelspecs are installed."""

    instances: ClassVar[WeakSet[AsyncKernelManager]] = WeakSet()

    def __init__(self, **options: Any) -> None:
        # With no directory to search, "python3" resolves to ipykernel's built-in kernelspec.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        self.instances.add(self)


@contextmanager
def exit_on_signal() -> Iterator[Callable[..., None]]:
    """On SIGINT, SIGTERM or SIGHUP, kill the kernels and raise SystemExit when the block ends.

    The handler raises nothing, so that it interrupts neither a rename nor a cleanup. The block
    calls the yielded function wherever it can exit early. An ignored signal stays ignored.
    """
    received: list[int] = []

    def handle_signal(signal_number: int, frame: object) -> None:
        received.append(signal_number)
        logging.disable(logging.ERROR)  # nbclient would log the kill as a crash
        for manager in ChapterKernelManager.instances:
            if process := getattr(manager.provisioner, "process", None):
                process.kill()

    def exit_if_signalled(**hook_arguments: object) -> None:
        if received:
            raise SystemExit(_SIGNAL_EXIT_OFFSET + received[0])

    previous_handlers = {
        member: signal.signal(member, handle_signal)
        for member in _TERMINATION_SIGNALS
        if signal.getsignal(member) is not signal.SIG_IGN
    }
    try:
        yield exit_if_signalled
    finally:
        for member, handler in previous_handlers.items():
            signal.signal(member, handler)
        exit_if_signalled()
