"""A loopback proxy that adds latency without limiting bandwidth."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Thread


@contextmanager
def delayed(port: int, round_trip: float) -> Iterator[int]:
    """Yields a port that leads to `port`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def accept() -> None:
            while True:
                client, _ = listener.accept()
                server = socket.create_connection(("127.0.0.1", port))
                forward(client, server, round_trip / 2)
                forward(server, client, round_trip / 2)

        in_background(accept)
        yield listener.getsockname()[1]


def forward(source: socket.socket, sink: socket.socket, delay: float) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    in_transit: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def receive() -> None:
        while data := source.recv(1 << 18):
            in_transit.put((time.monotonic() + delay, data))
        in_transit.put((0, b""))

    def deliver() -> None:
        while (packet := in_transit.get())[1]:
            time.sleep(max(0, packet[0] - time.monotonic()))
            sink.sendall(packet[1])
        sink.shutdown(socket.SHUT_WR)

    in_background(receive)
    in_background(deliver)


def in_background(work: Callable[[], None]) -> None:
    def until_closed() -> None:
        with suppress(OSError):
            work()

    Thread(target=until_closed, daemon=True).start()
