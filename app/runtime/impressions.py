"""Lists served, counted in memory so that a read never writes."""

import secrets
import time
from collections import Counter

from app.domain.attribution import MOST_PLACEMENTS, OTHER, id_suffix
from app.domain.proof.experiment import Group
from app.domain.values import quarter_of

MOST_COUNTS = 50 * MOST_PLACEMENTS
"""Past this many, as in a long outage with endless placements, new counts go under OTHER."""


class Impressions:
    def __init__(self) -> None:
        self.served: Counter[tuple[int, str]] = Counter()
        """By quarter of an hour and placement."""
        self.by_group: Counter[tuple[int, Group]] = Counter()
        """Lists asked for during an experiment, by its number and the visitor's group."""
        self.issued = secrets.randbits(63)
        """The serial number of the latest list."""

    def issue(self, placement: str, is_withheld: bool = False) -> str:
        """Count a list, unless it is withheld, and return its recommendation id."""
        key = quarter_of(int(time.time())), placement
        if len(self.served) >= MOST_COUNTS and key not in self.served:
            key = key[0], OTHER
        if not is_withheld:
            self.served[key] += 1
        self.issued += 1
        return f"{self.issued:016x}{id_suffix(placement)}"
