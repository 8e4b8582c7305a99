"""Make Ctrl-C end any command at once."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def ending_on_ctrl_c(farewell: str = "") -> Iterator[None]:
    """End the process as a kill would, which every file of ours survives.

    A KeyboardInterrupt would wait for compiled code to return, and Numba's compiler swallows it
    or turns it into other errors.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)

    def watch() -> None:
        with heard:
            while number := heard.recv(1):
                if number[0] == signal.SIGINT:
                    with suppress(OSError):
                        os.write(2, farewell.encode())
                    os._exit(130)

    # Sweeps still fork beside a thread whose name starts so.
    threading.Thread(target=watch, name="lexevo-interrupts", daemon=True).start()
    usual_socket = signal.set_wakeup_fd(told.fileno())
    if (usual_handler := signal.getsignal(signal.SIGINT)) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual_handler)
        signal.set_wakeup_fd(usual_socket)
        told.close()
