"""A median that remembers its runs, so that a ratio of medians knows its own spread."""

import operator
import statistics
from collections.abc import Callable, Iterable


class Sampled(float):
    """Arithmetic applies to the number, and to its runs round by round."""

    runs: tuple[float, ...]

    def __new__(cls, value: float, runs: Iterable[float]) -> "Sampled":
        number = super().__new__(cls, value)
        number.runs = tuple(runs)
        return number

    @classmethod
    def median(cls, runs: Iterable[float]) -> "Sampled":
        runs = tuple(runs)
        return cls(statistics.median(runs), runs)

    def combined(self, other: float, operation: Callable[[float, float], float]) -> "Sampled":
        others = other.runs if isinstance(other, Sampled) else (other,) * len(self.runs)
        return Sampled(operation(float(self), float(other)), map(operation, self.runs, others))

    def __add__(self, other: float) -> "Sampled":
        return self.combined(other, operator.add)

    def __sub__(self, other: float) -> "Sampled":
        return self.combined(other, operator.sub)

    def __mul__(self, other: float) -> "Sampled":
        return self.combined(other, operator.mul)

    def __truediv__(self, other: float) -> "Sampled":
        return self.combined(other, operator.truediv)

    def __rtruediv__(self, other: float) -> "Sampled":
        return self.combined(other, lambda mine, theirs: theirs / mine)

    def __abs__(self) -> "Sampled":
        return Sampled(abs(float(self)), map(abs, self.runs))

    __radd__ = __add__
    __rmul__ = __mul__


def range_of(number: float) -> tuple[float, float] | None:
    """The least and the greatest over the rounds, if there were several."""
    if not isinstance(number, Sampled) or len(number.runs) < 2:
        return None
    return min(number.runs), max(number.runs)
