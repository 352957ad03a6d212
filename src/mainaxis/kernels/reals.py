"""Float64 arithmetic for generated code, written with Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from llvmlite import ir

from mainaxis.kernels.jit import Code, Index, Value

_DOUBLE = ir.DoubleType()


@dataclass(frozen=True)
class Real:
    """A number, or a vector of them. To the right of a vector, a number fills every lane."""

    code: Code
    value: Value

    def __add__(self, other: Real | float) -> Real:
        return self._apply(self.code.fadd, other)

    def __sub__(self, other: Real | float) -> Real:
        return self._apply(self.code.fsub, other)

    def __mul__(self, other: Real | float) -> Real:
        return self._apply(self.code.fmul, other)

    def __truediv__(self, other: Real | float) -> Real:
        return self._apply(self.code.fdiv, other)

    def __rtruediv__(self, other: float) -> Real:
        return Real(self.code, self._like(other)) / self

    def __gt__(self, other: Real | float) -> Value:
        return self.code.fcmp_ordered(">", self.value, self._like(other))

    def __abs__(self) -> Real:
        return Real(self.code, self.code.elementwise("fabs", self.value))

    def sqrt(self) -> Real:
        return Real(self.code, self.code.elementwise("sqrt", self.value))

    def where(self, condition: Value, otherwise: Real | float) -> Real:
        return Real(self.code, self.code.select(condition, self.value, self._like(otherwise)))

    def sum(self) -> Real:
        code, total = self.code, self.value
        while half := total.type.count // 2:
            halves = (code.shuffle(total, total, [*range(at, at + half)]) for at in (0, half))
            total = code.fadd(*halves)
        return Real(code, code.extract_element(total, code.index(0).value))

    def _apply(self, operation: Callable[..., Value], other: Real | float) -> Real:
        # The flag lets a product and a sum become one instruction.
        return Real(self.code, operation(self.value, self._like(other), flags=("contract",)))

    def _like(self, other: Real | float) -> Value:
        return _as_kind(self.code, other, self.value.type)


class Variable:
    """A ``Real`` that changes in a loop."""

    def __init__(self, code: Code, initial: Real | float, lanes: int) -> None:
        self._code, self._kind = code, ir.VectorType(_DOUBLE, lanes)
        self._slot = code.variable(_as_kind(code, initial, self._kind))

    @property
    def now(self) -> Real:
        return Real(self._code, self._code.load(self._slot))

    @now.setter
    def now(self, value: Real | float) -> None:
        self._code.store(_as_kind(self._code, value, self._kind), self._slot)


@dataclass(frozen=True)
class Reals:
    """Memory that holds float64. An item is a number or, given ``lanes``, so many from there on."""

    address: Index
    lanes: int | None = None
    step: int = 1  # numbers from one item to the next

    def __getitem__(self, position: Index | int) -> Real:
        code = self.address.code
        return Real(code, code.read(self._address_of(position), self._kind))

    def __setitem__(self, position: Index | int, value: Real | float) -> None:
        code = self.address.code
        code.write(self._address_of(position), _as_kind(code, value, self._kind))

    def _address_of(self, position: Index | int) -> Index:
        return self.address + position * (8 * self.step)

    @property
    def _kind(self) -> Value:
        return ir.VectorType(_DOUBLE, self.lanes) if self.lanes else _DOUBLE


def _as_kind(code: Code, number: Real | float, kind: Value) -> Value:
    value = number.value if isinstance(number, Real) else _DOUBLE(float(number))
    return value if value.type == kind else code.spread(value, kind.count)
