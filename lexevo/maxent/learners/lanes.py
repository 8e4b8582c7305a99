"""Vector arithmetic for Numba kernels, written as ordinary Python expressions.

Numba vectorises only inner loops over memory, which makes a learner load and store its weights for
every word. A `Lanes` value instead emits one vector instruction for each operator applied to it
while a kernel compiles. Python loops around those operators unroll, and values stay in registers.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, config

from lexevo.compiling import jit, signed

FLOAT, BITS = ir.FloatType(), ir.IntType(32)
_LINE = 16


@cache
def native_lanes() -> int:
    """How many float32 one register holds, on the processor that Numba compiles for."""
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    features = binding.get_host_cpu_features().flatten() if features is None else features
    return 16 if "+avx512f" in features else 8


@jit
def aligned_vectors(blocks: int, rows: int, lanes: int) -> np.ndarray:
    """Float32 zeros of this shape. Each vector lies in one cache line, so loads are quick."""
    room = np.zeros(blocks * rows * lanes + _LINE, np.float32)
    start = -signed(room.ctypes.data // 4) % _LINE
    return room[start : start + blocks * rows * lanes].reshape((blocks, rows, lanes))


class Lanes:
    """One float32, uint32 or truth value in each lane."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder = builder
        self.value = value

    def _lift(self, other: "Lanes | float") -> ir.Value:
        if isinstance(other, Lanes):
            return other.value
        number = float(np.float32(other)) if self.value.type.element == FLOAT else other
        return ir.Constant(self.value.type, [number] * self.value.type.count)

    def _emit(self, instruction: str, other: "Lanes | float") -> "Lanes":
        return Lanes(
            self.builder, getattr(self.builder, instruction)(self.value, self._lift(other))
        )

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fadd" if self.value.type.element == FLOAT else "add", other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fsub" if self.value.type.element == FLOAT else "sub", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._emit("fmul", other)

    def __neg__(self) -> "Lanes":
        return Lanes(self.builder, self.builder.fneg(self.value))

    def __xor__(self, other: "Lanes") -> "Lanes":
        return self._emit("xor", other)

    def __or__(self, other: "Lanes | int") -> "Lanes":
        return self._emit("or_", other)

    def __lshift__(self, places: int) -> "Lanes":
        return self._emit("shl", places)

    def __rshift__(self, places: int) -> "Lanes":
        return self._emit("lshr", places)

    def __lt__(self, other: "Lanes | float") -> "Lanes":
        return Lanes(self.builder, self.builder.fcmp_ordered("<", self.value, self._lift(other)))

    def differs(self, other: "Lanes | float") -> "Lanes":
        return Lanes(self.builder, self.builder.fcmp_ordered("!=", self.value, self._lift(other)))

    def constant(self, number: float) -> "Lanes":
        return Lanes(self.builder, self._lift(number))

    def filled(self, number: ir.Value) -> "Lanes":
        """A number that is known only later, in every lane."""
        kind = self.value.type
        first = self.builder.insert_element(kind(ir.Undefined), number, BITS(0))
        everywhere = ir.VectorType(BITS, kind.count)(None)
        return Lanes(self.builder, self.builder.shuffle_vector(first, first, everywhere))

    def times_plus(self, factor: "Lanes | float", addend: "Lanes | float") -> "Lanes":
        """`self * factor + addend` as one fused instruction."""
        kind = self.value.type
        fused = cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f32"
        )
        operands = [self.value, self._lift(factor), self._lift(addend)]
        return Lanes(self.builder, self.builder.call(fused, operands))

    def choose(self, if_true: "Lanes", if_false: "Lanes") -> "Lanes":
        return Lanes(self.builder, self.builder.select(self.value, if_true.value, if_false.value))

    def at_least(self, other: "Lanes | float") -> "Lanes":
        return (self < other).choose(Lanes(self.builder, self._lift(other)), self)

    def rotate_left(self, places: int) -> "Lanes":
        return (self << places) | (self >> (32 - places))

    def as_floats(self) -> "Lanes":
        """Signed whole numbers of any width, as float32."""
        kind = ir.VectorType(FLOAT, self.value.type.count)
        return Lanes(self.builder, self.builder.sitofp(self.value, kind))

    def view(self, element: ir.Type) -> "Lanes":
        """The same bits as another type."""
        kind = ir.VectorType(element, self.value.type.count)
        return Lanes(self.builder, self.builder.bitcast(self.value, kind))


def in_pairs(combine: Callable[[Lanes, Lanes], Lanes], values: Sequence[Lanes]) -> Lanes:
    """Reduce as a balanced tree, whose branches the processor works on at once."""
    middle = len(values) // 2
    if not middle:
        return values[0]
    return combine(in_pairs(combine, values[:middle]), in_pairs(combine, values[middle:]))


class Rows:
    """The rows of a C-contiguous array whose last axis is the lanes."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kind: Any, array: Any, width: int):
        self._array = context.make_array(kind)(context, builder, array)
        self._builder, data = builder, self._array.data
        self._kind = ir.VectorType(context.get_data_type(kind.dtype), width)
        self._start = builder.bitcast(data, self._kind.as_pointer())

    def at(self, row: ir.Value, line: int = 0) -> "Rows":
        """The rows from one that is known only later, in this `line` of the array's first axis."""
        builder, moved = self._builder, copy(self)
        [stride, *_] = cgutils.unpack_tuple(builder, self._array.strides)
        start = cgutils.pointer_add(builder, self._start, builder.mul(stride, stride.type(line)))
        moved._start = builder.gep(start, [row])
        return moved

    def _address(self, row: int) -> ir.Value:
        return self._builder.gep(self._start, [ir.Constant(BITS, row)])

    def load(self, count: int) -> list[Lanes]:
        rows = (self._builder.load(self._address(row), align=1) for row in range(count))
        return [Lanes(self._builder, row) for row in rows]

    def store(self, rows: Sequence[Lanes], *, whole: bool = False) -> None:
        """Rows that are loaded again at once are best stored `whole`."""
        start, builder = self._start, self._builder
        if whole or self._kind.count < _LINE:
            # If LLVM saw that a row goes back where it came from, it would store only the lanes
            # that changed. Then, or without AVX-512, that is slower, so the address is hidden.
            start = builder.asm(
                ir.FunctionType(start.type, [start.type]), "", "=r,0", [start], False
            )
        for row, lanes in enumerate(rows):
            builder.store(lanes.value, builder.gep(start, [ir.Constant(BITS, row)]), align=4)


State = list[list[Lanes]]


def repeat(
    builder: ir.IRBuilder, times: ir.Value, step: Callable[..., State], state: State
) -> State:
    """Emit a loop that replaces `state` with `step(index, state)`, some number of `times`."""
    cells = [[cgutils.alloca_once_value(builder, lanes.value) for lanes in part] for part in state]

    def current() -> State:
        return [[Lanes(builder, builder.load(cell)) for cell in part] for part in cells]

    with cgutils.for_range(builder, times) as loop:
        for part, updated in zip(cells, step(loop.index, current()), strict=True):
            for cell, lanes in zip(part, updated, strict=True):
                builder.store(lanes.value, cell)
    return current()
