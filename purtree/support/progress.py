"""Reporting the progress of a job that is made of smaller ones."""

from collections.abc import Callable
from typing import TypeAlias, final

from attrs import evolve, frozen

Progress: TypeAlias = Callable[[float], object]


@final
@frozen
class ProgressRange:
    """The stretch of the whole job, from 0 to 1, that one call is responsible for."""

    report: Progress
    start: float = 0.0
    stop: float = 1.0

    def advance(self, share: float) -> None:
        self.report(self.part(share, 1).start)

    def part(self, start: float, stop: float) -> "ProgressRange":
        length = self.stop - self.start
        return evolve(self, start=self.start + start * length, stop=self.start + stop * length)

    def piece(self, number: int, n_pieces: int) -> "ProgressRange":
        return self.part(number / n_pieces, (number + 1) / n_pieces)
