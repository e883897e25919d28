"""Runs one whole process, with its output going down a pipe, and watches what it costs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

MIB = 1 << 20


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: float
    """Never below this program's own, which a child inherits."""
    lines: int
    errors: str


def run(command: list[str], stdin: bytes = b"", stall: float = 0, exit_code: int = 0) -> Run:
    """With `stall`, the reader waits that many seconds before it starts."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile("w+") as log:
        source.write(stdin)
        source.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=log)
        time.sleep(stall)
        lines = int(subprocess.check_output(["wc", "-l"], stdin=process.stdout))
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        errors = log.read()
    if process.returncode != exit_code:
        raise RuntimeError(f"exit code {process.returncode} from {command[:5]}:\n{errors[-2000:]}")
    return Run(seconds, usage.ru_maxrss * 1024 / MIB, lines, errors)


def medians(runs: int, *contenders: Callable[[], Run]) -> list[float]:
    """Contenders take turns, so that they share the machine's moods. A first round warms caches."""
    rounds = [[contender().seconds for contender in contenders] for _ in range(runs + 1)]
    return [median(seconds) for seconds in zip(*rounds[1:])]


def memory_growth(pid: int, action: Callable[[], object]) -> float:
    """The most that the private memory of a process and its descendants grows during an action, in MiB."""
    before = peak = private_memory(pid)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(action)
        while not outcome.done():
            peak = max(peak, private_memory(pid))
            time.sleep(0.02)
        outcome.result()
    return (peak - before) / MIB


def private_memory(pid: int) -> int:
    total = 0
    for member in family(pid):
        with suppress(OSError):
            for line in Path(f"/proc/{member}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    total += int(line.split()[1]) * 1024
    return total


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from family(int(child))
