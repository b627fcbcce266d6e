"""The one way in which the benchmarks time a call on the host."""

import statistics
import time
from collections.abc import Callable


def median_seconds(work: Callable[[], object], seconds: float = 3) -> float:
    """Warms up once, then repeats `work` for about `seconds`, and at least five times."""
    work()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
