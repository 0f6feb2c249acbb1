#!/usr/bin/python3
"""Recovers the coefficients of frcp.ps, fexp.ps and flog.ps from the vendor emulator's outputs.

    SYS_EMU=path/to/sys_emu scripts/fit_transcendentals.py > models/et/transcendental_coefficients.h

Each instruction cuts its argument's fraction into a row number and an offset x, and evaluates that row's quadratic.
The emulator runs it on every fraction. A least-squares fit to each row, rounded to integers, gives the coefficients,
and the script fails unless they reproduce every output. Needs NumPy and riscv64-unknown-elf-gcc.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]
Singles = NDArray[np.float32]
Coefficients = tuple[int, int, int]

DATA_ADDRESS = 0x80_1000_0000
LINKER_SCRIPT = "SECTIONS { .text 0x8000001000 : { *(.text) } /DISCARD/ : { *(.riscv.attributes) } }"
PROGRAM = """
    .globl _start
_start:
    li t0, 0x6000
    csrs mstatus, t0
    .4byte 0x57f0707b          # mov.m.x m0, x0, 0xff
    li a0, {start}
    li a1, {end}
1:  .4byte 0x00055007          # flq2 f0, 0(a0)
    .4byte {instruction}       # f0 from f0
    .4byte 0x00055027          # fsq2 f0, 0(a0)
    addi a0, a0, 32
    bne a0, a1, 1b
    li t0, 0x1feed000
    csrw 0x8d0, t0
"""


def observe(emulator: str, instruction: int, arguments: Singles) -> Reals:
    """Returns what the emulator's instruction makes of each argument."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = PROGRAM.format(start=DATA_ADDRESS, end=DATA_ADDRESS + arguments.nbytes, instruction=instruction)
        (folder / "sweep.S").write_text(source)
        (folder / "link.ld").write_text(LINKER_SCRIPT)
        arguments.tofile(folder / "in")
        build = "-march=rv64if_zicsr -mabi=lp64f -nostdlib -static -T link.ld sweep.S -o sweep"
        subprocess.run(["riscv64-unknown-elf-gcc", *build.split()], cwd=folder, check=True)
        # The emulator reads -dump_size as decimal only.
        run = (
            f"-elf_load sweep -file_load {DATA_ADDRESS:#x},in -shires 1 -minions 1 -single_thread "
            f"-max_cycles {arguments.size} -dump_addr {DATA_ADDRESS:#x} -dump_size {arguments.nbytes} -dump_file out"
        )
        subprocess.run([emulator, *run.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return np.fromfile(folder / "out", dtype=np.float32).astype(np.float64)


@dataclass(frozen=True)
class Function:
    """An instruction and its datapath, which models/et/transcendental.h describes."""

    name: str
    instruction: int
    arguments: Singles  # one for each fraction, in order
    rows: int
    curve_shift: int
    slope_shift: int
    base_shift: int
    result_shift: int
    # The least value of the quadratic that gives each output, and the least above it that does not.
    bounds: Callable[[Reals], tuple[Integers, Integers]]

    def evaluate(self, row: Coefficients, x: Integers) -> Integers:
        base, slope, curve = row
        inner = (slope << self.slope_shift) + (curve * x >> self.curve_shift) + 1
        return ((base << self.base_shift) + inner * x) >> self.result_shift

    def fit_row(self, low: Integers, high: Integers) -> Coefficients:
        x = np.arange(low.size, dtype=np.int64)
        # Weights keep out the outputs that say nothing about the quadratic.
        fitted = np.polynomial.polynomial.polyfit(x, (low + high) / 2, 2, w=1 / (high - low))
        shifts = np.array([self.base_shift, self.slope_shift, -self.curve_shift])
        base, slope, curve = (round(value) for value in fitted * 2.0 ** (self.result_shift - shifts))
        values = self.evaluate((base, slope, curve), x)
        if not np.all((low <= values) & (values < high)):
            sys.exit(f"{self.name}: no quadratic reproduces the outputs")
        return base, slope, curve

    def fit(self, emulator: str) -> list[Coefficients]:
        low, high = self.bounds(observe(emulator, self.instruction, self.arguments))
        return [self.fit_row(*row) for row in zip(np.split(low, self.rows), np.split(high, self.rows))]


def exact_bounds(significands: Reals) -> tuple[Integers, Integers]:
    low = significands.astype(np.int64)
    return low, low + 1


def logarithm_bounds(outputs: Reals) -> tuple[Integers, Integers]:
    """The output is the quadratic times the distance from 1, cut to 24 bits. At 1 itself any value will do."""
    fraction = np.arange(outputs.size, dtype=np.int64)
    distance = np.maximum(np.where(fraction < 1 << 22, 2 * fraction, (1 << 23) - fraction), 1)
    product = np.abs(outputs) * 2.0**49
    following = np.nextafter(product.astype(np.float32), np.float32(np.inf))
    low = -(-product.astype(np.int64) // distance)
    high = -(-following.astype(np.int64) // distance)
    return low, np.where(fraction == 0, 1 << 40, high)


def functions() -> list[Function]:
    one_to_two = (1 + np.arange(1 << 23) / 2**23).astype(np.float32)
    zero_to_one = (np.arange(1 << 24) / 2**24).astype(np.float32)
    around_one = np.where(one_to_two < 1.5, one_to_two, one_to_two / 2).astype(np.float32)
    return [
        Function("Reciprocal", 0x5870007B, one_to_two, 128, 4, 13, 26, 28, lambda y: exact_bounds(y * 2**24)),
        Function("Exponential", 0x5840007B, zero_to_one, 64, 5, 14, 29, 32, lambda y: exact_bounds(y * 2**23)),
        Function("Logarithm", 0x5830007B, around_one, 64, 4, 14, 26, 28, logarithm_bounds),
    ]


def main() -> None:
    emulator = os.environ.get("SYS_EMU")
    if not emulator:
        sys.exit("Set SYS_EMU to the path of the vendor emulator.")
    lines = [
        "// Written by scripts/fit_transcendentals.py, from the outputs of the vendor emulator. Do not edit.",
        "#pragma once\n\n#include <array>\n#include <cstdint>\n\nnamespace meshvp::et {\n",
        "struct Quadratic {\n  std::int32_t base;\n  std::int32_t slope;\n  std::int32_t curve;",
        "  std::int32_t padding = 0;\n};\n",
        "// clang-format off",
    ]
    for function in functions():
        rows = [f"{{{base}, {slope}, {curve}}}," for base, slope, curve in function.fit(os.path.abspath(emulator))]
        lines.append(f"inline constexpr std::array<Quadratic, {function.rows}> k{function.name}Rows{{{{")
        lines += ["    " + " ".join(rows[first : first + 4]) for first in range(0, len(rows), 4)]
        lines.append("}};")
    print("\n".join([*lines, "// clang-format on\n", "}  // namespace meshvp::et"]))


if __name__ == "__main__":
    main()
