"""Generates the fused kernel for bytes, on processors that multiply four pairs in each lane.

The instruction takes one signed and one unsigned byte. So for the data as signed bytes S, which
are 128 less than unsigned ones, the kernel sums S and Sᵀ(S + 128). It applies no origin.
"""

from __future__ import annotations

import numpy as np

from mainaxis.kernels.cross_code import CrossCode
from mainaxis.kernels.jit import Index, Value, kind_of

_DOUBLE = np.dtype(np.float64)


class ByteCode(CrossCode):
    stacked = 4

    def _begin(self, block: Index) -> None:
        """Clear the panels' last row, which the block may not fill."""
        with self.loop(0, self.n_panels) as panel:
            self.write(self._packed(panel, self.packed_depth - 1), self.vector(None))

    def _factor(self, row: Index) -> None:
        return None

    def _pack(self, values: Value, panel: Index, row: Index, factor: None) -> None:
        """Write one byte of each lane."""
        if self.spec.stored.kind != "i":
            values = self.xor(self.as_number(values, self.spec.stored), values.type(0x80))
        address = self._packed(panel, row // 4)
        shift = self.spread(self.trunc((row % 4 * 8).value, self.scalar), self.lanes)
        others = self.and_(
            self.read(address, self.vector), self.not_(self.shl(self.vector(255), shift))
        )
        self.write(address, self.or_(others, self.shl(self.zext(values, self.vector), shift)))

    def _add_row(self, values: Value, row: Index, total: Value) -> Value:
        return self.multiply_bytes(self.vector(0x01010101), values, total)

    def _add_product(self, entry: Value, across: Value, total: Value) -> Value:
        return self.multiply_bytes(self.xor(across, self.vector(0x80808080)), entry, total)

    def _add_to(self, address: Index, total: Value) -> None:
        doubles = kind_of(_DOUBLE, self.lanes)
        self.write(address, self.fadd(self.sitofp(total, doubles), self.read(address, doubles)))
