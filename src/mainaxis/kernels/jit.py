"""Writes and compiles vector code for the host, through LLVM."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import binding, ir

Value: TypeAlias = Any  # a value in LLVM's intermediate representation
Spec = TypeVar("Spec", bound=Hashable)

_INDEX, _LANE = ir.IntType(64), ir.IntType(32)
_ADDRESS = ir.PointerType()


@dataclass(frozen=True)
class Vectors:
    """The host's vector registers."""

    n_bytes: int
    n_registers: int
    multiplies_bytes: bool = False  # four pairs to a lane, in one instruction


@cache
def host_vectors() -> Vectors:
    features = binding.get_host_cpu_features()
    if features.get("avx512f"):
        return Vectors(64, 32, bool(features.get("avx512vnni") and features.get("avx512vl")))
    if features.get("avx"):
        return Vectors(32, 16, bool(features.get("avxvnni")))
    return Vectors(16, 16 if features.get("sse2") else 32)


class Code(ir.IRBuilder):  # type: ignore[misc]
    """The body of one function. All arguments are 64-bit integers, addresses included."""

    def __init__(self, arguments: str) -> None:
        names = arguments.split()
        signature = ir.FunctionType(ir.VoidType(), [_INDEX] * len(names))
        function = ir.Function(ir.Module(), signature, "kernel")
        super().__init__(function.append_basic_block())
        self.given = SimpleNamespace(
            **dict(zip(names, map(self.index, function.args), strict=True))
        )

    def index(self, value: Index | Value | int) -> Index:
        if isinstance(value, Index):
            return value
        return Index(self, _INDEX(value) if isinstance(value, int) else value)

    @contextmanager
    def loop(self, start: Index | int, stop: Index | int, step: Index | int = 1) -> Iterator[Index]:
        """Repeat the code written inside, as ``for _ in range(start, stop, step)`` does."""
        counter = self.variable(self.index(start).value)
        with self.loop_while(lambda: self.index(self.load(counter)) < stop):
            position = self.index(self.load(counter))
            yield position
            self.store((position + step).value, counter)

    @contextmanager
    def loop_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        self.cbranch(condition(), body, after)
        self.position_at_end(body)
        yield
        self.branch(test)
        self.position_at_end(after)

    def variable(self, initial: Value) -> Value:
        """Return a slot to load from and store to. The compiler keeps it in a register."""
        with self.goto_block(self.function.entry_basic_block):
            self.position_at_start(self.function.entry_basic_block)
            slot = self.alloca(initial.type)
        self.store(initial, slot)
        return slot

    def first_lanes(self, n_lanes: Index, count: int) -> Value:
        """Return a mask for reading or writing only the first ``n_lanes`` of ``count``."""
        positions = ir.VectorType(_INDEX, count)(list(range(count)))
        return self.icmp_signed("<", positions, self.spread(n_lanes.value, count))

    def read(self, address: Index, kind: Value, mask: Value = None) -> Value:
        """Load a scalar or a vector, with zeros outside the ``mask``."""
        pointer = self.inttoptr(address.value, _ADDRESS)
        if mask is None:
            return self.load(pointer, typ=kind, align=1)
        name = f"llvm.masked.load.{_suffix(kind)}.p0"
        return self._intrinsic(name, kind, pointer, _LANE(1), mask, kind(None))

    def read_index(self, address: Index, n_bytes: int = 8) -> Index:
        return self.index(self.sext(self.read(address, ir.IntType(8 * n_bytes)), _INDEX))

    def write(self, address: Index, value: Value, mask: Value = None) -> None:
        pointer = self.inttoptr(address.value, _ADDRESS)
        if mask is None:
            self.store(value, pointer, align=1)
        else:
            name = f"llvm.masked.store.{_suffix(value.type)}.p0"
            self._intrinsic(name, ir.VoidType(), value, pointer, _LANE(1), mask)

    def watch(self, counter: Index) -> Index:
        """Read a counter that threads share, and see all that was written before it changed."""
        pointer = self.inttoptr(counter.value, _ADDRESS)
        return self.index(self.load_atomic(pointer, "acquire", 8, typ=_INDEX))

    def count(self, counter: Index) -> Index:
        """Add 1 to such a counter, and return the new value."""
        pointer = self.inttoptr(counter.value, _ADDRESS)
        return self.index(self.atomic_rmw("add", pointer, _INDEX(1), "acq_rel")) + 1

    def claim(self, counter: Index, seen: Index) -> Value:
        """Add 1 to it only if it is still as it was ``seen``, and return whether it was."""
        pointer = self.inttoptr(counter.value, _ADDRESS)
        swap = self.cmpxchg(pointer, seen.value, (seen + 1).value, "acq_rel", "acquire")
        return self.extract_value(swap, 1)

    def prefetch(self, address: Index) -> None:
        """Ask for a cache line. No address can make this fault."""
        pointer = self.inttoptr(address.value, _ADDRESS)
        self._intrinsic("llvm.prefetch.p0", ir.VoidType(), pointer, _LANE(0), _LANE(2), _LANE(1))

    def spread(self, scalar: Value, count: int) -> Value:
        """Return a vector with ``scalar`` in each of ``count`` lanes."""
        vector = self.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _LANE(0))
        return self.shuffle(vector, vector, [0] * count)

    def shuffle(self, first: Value, second: Value, lanes: list[int]) -> Value:
        return self.shuffle_vector(first, second, ir.VectorType(_LANE, len(lanes))(lanes))

    def multiply_add(self, left: Value, right: Value, total: Value) -> Value:
        return self._intrinsic(
            f"llvm.fmuladd.{_suffix(total.type)}", total.type, left, right, total
        )

    def multiply_bytes(self, unsigned: Value, signed: Value, total: Value) -> Value:
        """Add to each 32-bit lane of ``total`` the products of its four pairs of bytes."""
        name = f"llvm.x86.avx512.vpdpbusd.{32 * total.type.count}"
        return self._intrinsic(name, total.type, total, unsigned, signed)

    def elementwise(self, function: str, value: Value) -> Value:
        return self._intrinsic(f"llvm.{function}.{_suffix(value.type)}", value.type, value)

    def convert(self, value: Value, dtype: np.dtype[Any], kind: Value) -> Value:
        """Convert numbers of ``dtype`` to the floating-point ``kind``, which is no narrower."""
        if value.type == kind:
            return value
        casts = {"f": self.fpext, "i": self.sitofp, "u": self.uitofp, "b": self.uitofp}
        return casts[dtype.kind](self.as_number(value, dtype), kind)

    def as_number(self, value: Value, dtype: np.dtype[Any]) -> Value:
        """NumPy takes any byte but 0 for True, and Pillow writes 255."""
        if dtype.kind != "b":
            return value
        return self.zext(self.icmp_unsigned("!=", value, value.type(None)), value.type)

    def _intrinsic(self, name: str, returns: Value, *arguments: Value) -> Value:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.call(function, arguments)


@dataclass(frozen=True)
class Index:
    """An integer in the generated code, with Python's operators."""

    code: Code
    value: Value

    def __add__(self, other: Index | int) -> Index:
        return self._apply(self.code.add, other)

    def __sub__(self, other: Index | int) -> Index:
        return self._apply(self.code.sub, other)

    def __mul__(self, other: Index | int) -> Index:
        return self._apply(self.code.mul, other)

    def __floordiv__(self, other: Index | int) -> Index:
        return self._apply(self.code.udiv, other)

    def __mod__(self, other: Index | int) -> Index:
        return self._apply(self.code.urem, other)

    def __lt__(self, other: Index | int) -> Value:
        return self.code.icmp_signed("<", self.value, self.code.index(other).value)

    def at_most(self, other: Index | int) -> Index:
        return self._apply(lambda a, b: self.code.select(self < other, a, b), other)

    def at_least(self, other: Index | int) -> Index:
        return self._apply(lambda a, b: self.code.select(self < other, b, a), other)

    def _apply(self, operation: Callable[[Value, Value], Value], other: Index | int) -> Index:
        return Index(self.code, operation(self.value, self.code.index(other).value))


def kind_of(dtype: np.dtype[Any], lanes: int | None = None) -> Value:
    """Return LLVM's type for a scalar of ``dtype``, or for a vector of them."""
    floats = {4: ir.FloatType(), 8: ir.DoubleType()}
    scalar = floats[dtype.itemsize] if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
    return ir.VectorType(scalar, lanes) if lanes else scalar


def compiled(write: Callable[[Spec], Code], spec: Spec) -> Callable[..., None]:
    """Return the function that ``write(spec)`` describes. It runs without the GIL."""
    with _compiling:
        return _compile(write, spec)[0]


@cache
def _compile(write: Callable[[Any], Code], spec: Hashable) -> tuple[Callable[..., None], object]:
    code = write(spec)
    code.ret_void()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name(), features=binding.get_host_cpu_features().flatten(), opt=2
    )
    module = binding.parse_assembly(str(code.module))
    # The code is vectorised as written, so a full optimiser would only add to start-up.
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    engine = binding.create_mcjit_compiler(module, machine)
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(code.function.args))
    return signature(engine.get_function_address("kernel")), engine  # the engine owns the code


def _suffix(kind: Value) -> str:
    is_vector = isinstance(kind, ir.VectorType)
    return f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name


# A fork waits for a compilation to end, so that the child never inherits half of one.
_compiling = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )
