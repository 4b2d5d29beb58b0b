"""Times Dionysus on a ready-made complex. A script of its own, so that it runs in an older Python."""

import pickle
import sys
import time
from importlib.metadata import version
from statistics import median

import dionysus

BUDGET = 3  # seconds, after which a run is not repeated


def main() -> None:
    """Read simplices with their times, and print the median seconds of the release's faster routine."""
    times, release = pickle.load(sys.stdin.buffer), version("dionysus")
    complex_, schedule = dionysus.Filtration([list(simplex) for simplex in times]), list(times.values())
    seconds = []
    while len(seconds) < 5 and sum(seconds) < BUDGET:
        start = time.perf_counter()
        if release.startswith("2.1."):
            dionysus.zigzag_homology_persistence(complex_, schedule)
        else:
            cone = dionysus.fast_zigzag(complex_, schedule)
            dionysus.init_zigzag_diagrams(dionysus.homology_persistence(cone), cone)
        seconds.append(time.perf_counter() - start)
    print(median(seconds))


if __name__ == "__main__":
    main()
