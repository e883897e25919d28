"""A loopback proxy that adds latency without limiting bandwidth."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from urllib.parse import SplitResult

ROUND_TRIP = 0.020


@dataclass
class Proxy:
    url: SplitResult
    round_trips: int = 0
    """How often a reply has followed a request."""
    bytes_received: int = 0


@contextmanager
def delayed(url: SplitResult) -> Iterator[Proxy]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = Proxy(url._replace(netloc=f"{url.netloc.rpartition(':')[0]}:{listener.getsockname()[1]}"))

        def accept() -> None:
            while True:
                join(listener.accept()[0], socket.create_connection(("127.0.0.1", url.port)), proxy)

        in_background(accept)
        yield proxy


def join(client: socket.socket, server: socket.socket, proxy: Proxy) -> None:
    is_awaiting_reply = False

    def on_request(_: bytes) -> None:
        nonlocal is_awaiting_reply
        is_awaiting_reply = True

    def on_reply(data: bytes) -> None:
        nonlocal is_awaiting_reply
        proxy.round_trips += is_awaiting_reply
        proxy.bytes_received += len(data)
        is_awaiting_reply = False

    forward(client, server, on_request)
    forward(server, client, on_reply)


def forward(source: socket.socket, sink: socket.socket, on_delivery: Callable[[bytes], None]) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    in_transit: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def receive() -> None:
        while data := source.recv(1 << 18):
            in_transit.put((time.monotonic() + ROUND_TRIP / 2, data))
        in_transit.put((0, b""))

    def deliver() -> None:
        while (packet := in_transit.get())[1]:
            time.sleep(max(0, packet[0] - time.monotonic()))
            on_delivery(packet[1])
            sink.sendall(packet[1])
        sink.shutdown(socket.SHUT_WR)

    in_background(receive)
    in_background(deliver)


def in_background(work: Callable[[], None]) -> None:
    def until_closed() -> None:
        with suppress(OSError):
            work()

    Thread(target=until_closed, daemon=True).start()
