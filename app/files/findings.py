"""What the check of one file found."""

from collections import Counter

from app.domain.errors import Problem

MOST_NAMED = 10


class Ambiguous(Problem):
    """A value with two readings. Skipping its row would not help, as the rest are like it."""


class Findings:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        """What will be stored, by its name in the singular."""
        self.bad_rows = 0
        self.notes: dict[str, tuple[int, int]] = {}
        """For each remark, the first line that it concerns and the number of rows."""
        self._faults: list[tuple[int, str]] = []

    def refuse(self, line: int, fault: str) -> None:
        self.bad_rows += 1
        self._faults = sorted([*self._faults, (line, fault)])[:MOST_NAMED]

    def first_faults(self) -> list[str]:
        return [f"line {line}: {fault}" for line, fault in self._faults]

    def note(self, remark: str, line: int, rows: int = 1) -> None:
        first, count = self.notes.get(remark, (line, 0))
        self.notes[remark] = min(first, line), count + rows
