"""Random networks of sensors, of many kinds. Nothing in them comes from real data."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from zgc_lightning import GraphSeries


class Kind(NamedTuple):
    """A frequency, its steps in a day, usual horizons, the range of lengths, and how often it is drawn."""

    frequency: str
    day: int
    horizons: tuple[int, ...]
    lengths: tuple[int, int]
    share: float


KINDS = [
    Kind("5min", 288, (6, 12, 24), (1500, 9000), 0.10),
    Kind("15min", 96, (4, 12, 24, 96), (600, 5000), 0.10),
    Kind("h", 24, (1, 6, 12, 24, 24, 48), (200, 3000), 0.27),
    Kind("3h", 8, (4, 8), (60, 600), 0.05),
    Kind("D", 1, (1, 3, 7, 7, 14, 28), (40, 300), 0.24),
    Kind("D", 1, (7, 14, 30), (600, 2000), 0.07),
    Kind("7D", 0, (1, 4, 8, 13), (60, 500), 0.11),
    Kind("MS", 0, (3, 6, 12), (36, 240), 0.06),
]


class World:
    """One network. A latent value adds up seasons, noise at several time scales, trends and covariates."""

    def __init__(self, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        self.kind = kind = KINDS[random.choice(len(KINDS), p=[one.share for one in KINDS])]
        self.steps = int(self.between(*kind.lengths))
        self.horizon = min(int(random.choice(kind.horizons)), self.steps // 6)
        self.nodes = int(
            self.between(1, 6) if self.chance(0.1) else self.between(6, 16 if self.steps > 1500 else 48)
        )
        start = pd.Timestamp("2020-01-01") + pd.Timedelta(days=random.integers(365))
        self.times = pd.date_range(start, periods=self.steps, freq=kind.frequency)
        self.weekday, self.size = self.times.day_of_week.to_numpy(), (self.steps, self.nodes)
        places = random.random((self.nodes, 2))
        self.distances = np.linalg.norm(places[:, None] - places, axis=-1)
        self.delays = (places[:, 0] * random.uniform(0, self.horizon) * self.chance(0.35)).astype(int)
        self.closed = np.zeros(self.steps, bool)
        self.covariates: dict[str, np.ndarray] = {}

    def series(self) -> GraphSeries:
        """The readings, with gaps, and a graph that may be right, random or absent."""
        random, values = self.random, self.observed(self.latent())
        if self.chance(0.3):
            values[random.random(self.size) < self.between(0.003, 0.2)] = np.nan
        for _ in range((self.nodes + 1) // 2 * self.chance(0.3)):
            start = random.integers(self.steps)
            values[start : start + int(self.between(2, self.steps / 4)), random.integers(self.nodes)] = np.nan
        nearest = np.argsort(self.distances, 1)[:, 1:4]
        edges = np.stack([nearest.ravel(), np.arange(self.nodes).repeat(nearest.shape[1])])
        edges = np.hstack([edges, edges[::-1]]) if self.chance(0.6) else edges
        edges = random.integers(self.nodes, size=edges.shape) if self.chance(0.15) else edges
        graph = (edges, np.ones(edges.shape[1])) if self.chance(0.7) else None
        return GraphSeries(values, self.times, graph=graph, future_covariates=self.covariates)

    def latent(self) -> np.ndarray:
        """Sets `noise`, the size of all that is no season."""
        random, day = self.random, self.kind.day
        seasons = self.daily() + self.weekly() + self.yearly()
        size = seasons.std() + 0.05
        self.noise = noise = (
            self.between(0.1, 1) * size if size > 0.15 and self.chance(0.8) else self.between(0.1, 0.8)
        )
        z = self.drift(self.between(2, 4 * max(day, 8))) * noise * self.between(0.2, 1)
        if self.chance(0.7):
            z += self.drift(self.between(20, 20 * max(day, 20))) * noise * self.between(0.3, 2)
        if self.chance(0.12):  # a random walk, as of a price
            z = self.drift(1e-9).cumsum(0) * self.between(0.005, 0.06)
            seasons *= self.chance(0.3)
        if self.chance(0.3):
            memory = self.between(1.5, 12)
            z += fading(self.drift(memory), memory) * noise * 1.5 / memory
        if self.chance(0.5 if day <= 1 else 0.2):  # a growth rate that drifts, as in an epidemic
            memory = self.between(4, 30) * max(day, 1) ** 0.5
            waves = fading(
                0.6 * self.drift(memory) + self.drift(memory, shared=True), memory * self.between(1, 8)
            )
            z += (waves - waves.mean(0)) / waves.std() * self.between(0.2, 1.8)
        if self.chance(0.25):
            z += (
                np.linspace(-0.5, 0.5, self.steps)[:, None]
                * (random.normal() + random.normal(0, 0.5, self.nodes))
                * self.between(0.3, 2)
            )
        if self.chance(0.3):
            common = (random.random((self.steps, 1)) < 2 / self.steps) * random.normal(size=(self.steps, 1))
            own = (random.random(self.size) < 0.7 / self.steps) * random.normal(size=self.size)
            z += (common * random.uniform(0.3, 1, self.nodes) + own).cumsum(0) * self.between(0.1, 0.7)
        for number in range(random.integers(1, 4) * self.chance(0.3)):
            z += self.driver(f"driver {number}") * noise * self.between(0.1, 2)
        return (z + seasons).clip(-8, 6)

    def daily(self) -> np.ndarray:
        """Rush hours, which differ on days off and a little on each weekday and each day."""
        random, day = self.random, self.kind.day
        if day <= 1 or self.chance(0.15):
            return np.zeros(self.size)
        date, slot = np.divmod(np.arange(self.steps), day)
        working = self.peaks(day, self.between(0.01, 0.2))
        profile = working[slot]
        if self.chance(0.7):
            free = (
                working * random.uniform(0.3, 1)
                + self.peaks(day, 0.02) * random.uniform(0, 0.7)
                + random.normal(-0.3, 0.3, self.nodes)
            )
            off = (self.weekday > 4) | (random.random(date[-1] + 1) < 0.025)[date]
            weekdays = np.stack([self.peaks(day, 0.05) + random.normal(size=self.nodes) for _ in range(7)])
            profile = (
                np.where(off[:, None], free[slot], profile)
                + self.between(0.01, 0.15) * weekdays[self.weekday, slot]
            )
            dates = 0.3 * fading(random.normal(size=(date[-1] + 1, self.nodes)) @ self.mixing(), 20)
            profile += self.between(0.03, 0.3) * self.chance(0.5) * dates[date] * self.peaks(day, 0.1)[slot]
        if self.chance(0.15):
            self.closed = working.mean(1)[slot] < np.quantile(working.mean(1), random.uniform(0.2, 0.5))
        return profile * self.between(0.15, 1.5)

    def weekly(self) -> np.ndarray:
        """The weekdays of daily readings."""
        random = self.random
        weekend = (np.arange(7) > 4)[:, None] * random.uniform(0, 2)
        week = (
            random.normal(0, 0.6, (7, 1))
            + random.normal(size=(7, self.nodes)) * self.between(0.1, 1)
            - weekend
        )
        return week[self.weekday] * self.between(0.04, 0.5) * (self.kind.day == 1 and self.chance(0.65))

    def yearly(self) -> np.ndarray:
        """A season that comes early or late, and strong or weak."""
        day = self.kind.day
        if day > 1 or not self.chance(0.75 if self.steps > 300 or not day else 0.2):
            return np.zeros(self.size)
        days = self.times.day_of_year.to_numpy()[:, None] + self.drift(
            400 / (self.times[1] - self.times[0]).days
        ) * self.between(0.5, 25)
        wave = np.take_along_axis(
            self.peaks(365, self.between(0.001, 0.3) * (not day)), days.astype(int) % 365, 0
        )
        return wave * self.between(0.1, 1.2) * np.exp(self.between(0.03, 0.35) * self.drift(self.steps / 5))

    def driver(self, name: str) -> np.ndarray:
        """The effect of a future covariate: an event or the weather, perhaps known only roughly."""
        random, shared = self.random, self.chance(0.5)
        events = (random.random((self.steps, 1 if shared else self.nodes)) < 0.15).astype(float)
        values = events if self.chance(0.35) else self.drift(self.between(1, 60), shared)
        self.covariates[name] = values + random.normal(size=values.shape) * values.std() * 0.3 * self.chance(
            0.3
        )
        z = (values - values.mean()) / (values.std() + 1e-9)
        effect = z if self.chance(0.6) else np.tanh(z) if self.chance(0.5) else z.clip(0)
        return effect * (random.normal() + random.normal(size=self.nodes) * random.random())

    def observed(self, z: np.ndarray) -> np.ndarray:
        """Amounts or counts, levels, speeds under a ceiling, or shares."""
        random, form = self.random, self.random.choice(4, p=[0.6, 0.22, 0.1, 0.08])
        if form == 0:
            return self.amounts(np.exp(z) * (1 + self.bursts() * self.between(0.3, 10)))
        mean = [
            z + self.between(1, 30) * self.chance(0.8) + self.bursts() * self.noise,
            1 - 0.8 / (1 + np.exp(random.uniform(2, 5) - 3 * z / z.std())),
            1 / (1 + np.exp(random.normal() - z / z.std() * random.uniform(1, 2.5))),
        ][form - 1]
        values = mean + random.standard_t(5, self.size) * mean.std(0) * self.between(0.003, 0.5)
        return values.clip(0, 1) if form == 3 else values

    def amounts(self, mean: np.ndarray) -> np.ndarray:
        """Daily counts may skip some days, and report those late."""
        random = self.random
        mean = (
            mean
            * self.between(0.1, 1000)
            * random.lognormal(0, random.uniform(0.2, 1.5), self.nodes)
            * ~self.closed[:, None]
        )
        noise = random.standard_t(6, self.size) * self.between(0.005, 0.5 if self.kind.day <= 8 else 0.2)
        values = mean * np.exp(noise + random.normal(size=(self.steps, 1)) * self.between(0.003, 0.15))
        if self.chance(0.3):
            return values
        counts = random.poisson(values.clip(0, 1e7)).astype(float)
        if self.kind.day != 1 or self.chance(0.7):
            return counts
        skipping = (random.random((7, self.nodes)) ** 6 * self.chance(0.7))[
            self.weekday
        ] * 0.9 + self.between(0.005, 0.1)
        reported = np.maximum.accumulate(np.where(random.random(self.size) < skipping, 0, counts.cumsum(0)))
        return np.diff(reported, axis=0, prepend=0)

    def bursts(self) -> np.ndarray:
        """Floods and news, which rise fast and fade."""
        random = self.random
        hits = (random.random(self.size) < self.between(0.005, 0.1)) * random.lognormal(
            0, self.between(0.5, 1.8), self.size
        )
        hits = fading(
            self.delayed(hits @ self.mixing() ** 2) if self.chance(0.6) else hits, self.between(0.5, 8)
        )
        return (0.6 * fading(hits, 1.1) if self.chance(0.5) else hits) * self.chance(0.25)

    def drift(self, memory: float, shared: bool = False) -> np.ndarray:
        """Noise of unit size with heavy tails, in which near nodes agree, or all do."""
        random, nodes = self.random, 1 if shared else self.nodes
        shocks = random.standard_t(random.choice([3, 5, 30]), (self.steps, nodes)) * np.sqrt(
            1 - np.exp(-2 / memory)
        )
        shocks[0] = random.normal(size=nodes)
        if self.chance(0.4):
            shocks *= np.exp(fading(random.normal(size=(self.steps, 1)), 50) * random.uniform(0.04, 0.14))
        return fading(shocks, memory) if shared else self.delayed(fading(shocks, memory) @ self.mixing())

    def peaks(self, period: int, roughness: float) -> np.ndarray:
        """A standardised shape with a few peaks, which the nodes share more or less."""
        random, phase, own = self.random, np.arange(period)[:, None] / period, self.between(0.05, 1)
        shape = np.zeros((period, self.nodes))
        for _ in range(random.integers(1, 5)):
            centre, height = (
                random.normal(random.random(), 0.05 * own, self.nodes),
                random.lognormal(0, own, self.nodes),
            )
            shape += (
                random.uniform(0.3, 1)
                * height
                * np.exp((np.cos(2 * np.pi * (phase - centre)) - 1) * self.between(1, 40))
            )
        shape = np.log(shape / shape.max(0) + self.between(0.01, 1)) if self.chance(0.7) else shape
        return (shape - shape.mean(0)) / (shape.std(0) + 1e-6) + random.normal(0, roughness, shape.shape)

    def mixing(self) -> np.ndarray:
        """Columns of length 1 that weigh a node, those near it and all."""
        near = np.exp(-self.distances / self.between(0.05, 1))
        kernel = near + self.between(0.1, 9) * np.eye(self.nodes) + self.between(0.01, 1) * self.chance(0.6)
        return kernel / np.linalg.norm(kernel, axis=0)

    def delayed(self, values: np.ndarray) -> np.ndarray:
        """As a front that crosses the network."""
        return np.take_along_axis(values, (np.arange(self.steps)[:, None] - self.delays).clip(0), 0)

    def between(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def chance(self, probability: float) -> bool:
        """True that often."""
        return bool(self.random.random() < probability)


def fading(shocks: np.ndarray, memory: float) -> np.ndarray:
    """Each shock, falling by a factor e every `memory` steps."""
    return lfilter([1], [1, -np.exp(-1 / memory)], shocks, axis=0)
