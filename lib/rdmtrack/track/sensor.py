"""What the tracker knows of the sensor and the traffic: given, or learned as the scans go by."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

BLIND_SPEEDS = np.arange(0, 5.1, 0.25)  # m/s; the ones considered
SLOW = 8.0  # m/s; speeds along the line of sight are taken to be evenly spread below this


def blind_edges(
    blind: np.ndarray | float, speed: np.ndarray, variance: np.ndarray | float
) -> tuple[np.ndarray, ...]:
    """The blind zone's two edges as standard scores of a Gaussian `speed`, and that sigma.

    The zone's own edge is soft, by a fifth of its half-width.
    """
    sigma = np.sqrt(variance + (blind / 5) ** 2 + 1e-6)
    return (-blind - speed) / sigma, (blind - speed) / sigma, sigma


def visible(
    blind: np.ndarray | float, speed: np.ndarray, variance: np.ndarray | float
) -> np.ndarray:
    """The chance that a target's own `speed` along the line of sight clears the blind zone."""
    low, high, _ = blind_edges(blind, speed, variance)
    return 1 - ndtr(high) + ndtr(low)


@dataclass(frozen=True)
class Sensor:
    """None means: estimate it from the data so far."""

    detection_probability: float | None = None  # in the beam, outside the blind zone
    false_per_scan: float | None = None
    blind_speed: float | None = None  # m/s along the line of sight

    def __post_init__(self) -> None:
        if self.detection_probability is not None and not 0 < self.detection_probability <= 1:
            raise ValueError("the detection probability must be above 0 and at most 1")
        for name in ("false_per_scan", "blind_speed"):
            if not 0 <= (getattr(self, name) or 0) < np.inf:
                raise ValueError(f"{name.replace('_', ' ')} must be zero or more")


@dataclass
class Estimates:
    """Running counts from the best hypothesis. Each starts with a weak prior."""

    given: Sensor
    hits: float = 7.5
    looks: float = 10.0
    unexplained: float = 0.0  # detections a scan
    scans: int = 0
    stays: float = 0.0  # track-seconds
    departures: float = 0.0
    restless: float = 6.0  # track-seconds not spent in the steady mode
    seconds: float = 25.0
    blind_fit: np.ndarray = field(default_factory=lambda: -((BLIND_SPEEDS - 1.5) ** 2))

    @property
    def detection_probability(self) -> float:
        """Of tracks in plain view that were seen at their last look, the share seen again."""
        return min(self.given.detection_probability or self.hits / self.looks, 0.99)

    def false_per_scan(self, detections: int) -> float:
        """Detections that no track explains; at first, half of this scan's `detections`."""
        guess = self.unexplained if self.scans else detections / 2
        given = self.given.false_per_scan
        return max(guess + 1 / (1 + self.scans) if given is None else given, 0.05)

    @property
    def blind_speed(self) -> float:
        """The likeliest width of the gap in the speeds at which tracks are seen."""
        given = self.given.blind_speed
        return float(BLIND_SPEEDS[self.blind_fit.argmax()]) if given is None else given

    @property
    def lifetime(self) -> float:
        """Seconds that a target stays, on average."""
        return min((self.stays + 500) / (max(self.departures, 0) + 0.5), 1000.0)

    @property
    def unrest(self) -> float:
        """How often steady vehicles manoeuvre here, as a share of what the motion model expects."""
        doubt = (60 / (60 + self.stays)) ** 2  # a little calm driving proves little
        return min(max((self.restless / self.seconds / 0.25) ** 2, doubt), 1.0)

    def count_unexplained(self, count: int) -> None:
        """Add a scan. Early scans, whose targets have no tracks yet, are soon forgotten."""
        self.scans += 1
        self.unexplained += (count - self.unexplained) * max(3 / (self.scans + 2), 0.02)

    def count_modes(self, restless: np.ndarray, dt: float) -> None:
        """Add each track's chance (n,) of not being steady. The last half minute counts most."""
        keep = np.exp(-dt / 30)
        self.restless = keep * self.restless + restless.sum() * dt
        self.seconds = keep * self.seconds + len(restless) * dt

    def count_speeds(self, speed: np.ndarray) -> None:
        """Add the line-of-sight speeds (n,) of tracks just seen, at a tenth as they repeat."""
        slow = speed[np.abs(speed) < SLOW, None]
        density = (visible(BLIND_SPEEDS, slow, 0.1) + 0.01) / (SLOW - 0.99 * BLIND_SPEEDS)
        self.blind_fit += 0.1 * np.log(density).sum(0)
