"""An interpreter for straight-line programs (Wengert tapes) that fill a lookup table.

It evaluates a utility or weighting function that has no kernel of its own, with its derivatives, so
a new function needs no compilation. Each instruction is applied to a batch of table entries, which
amortizes the dispatch. `riskkit.models.tracing` records the programs.
"""

from typing import NamedTuple

from riskkit.arrays import Floats, Ints
from riskkit.kernels.elementary import exp, log
from riskkit.kernels.jit import inner
from riskkit.kernels.lanes import LaneArray, where

BATCH_SIZE = 32

# Instruction i writes register i. LEFT and RIGHT are its operands' registers, except as noted
# below. STRIDE is 1 if the result varies over the table's entries, and 0 if it is a scalar.
OPCODE, STRIDE, LEFT, RIGHT = range(4)
LOAD_PARAMETER = 0  # LEFT is a slot
LOAD_DATA = 1  # LEFT is an offset into Tapes.data
STORE = 2  # RIGHT is a column of the table
ADD, SUBTRACT, MULTIPLY, DIVIDE, EXP, LOG = range(3, 9)
LESS = 9  # 1 if left < right, else 0
MASK = 10  # right if left > 0, else 0

# The programs of a model. Adding a sign to UTILITY_PROGRAM or WEIGHTING_PROGRAM selects its own.
UTILITY_PROGRAM = 0
WEIGHTING_PROGRAM = 2
LOSS_UNIT_PROGRAM = 4


class Tapes(NamedTuple):
    offsets: Ints  # (programs + 1,) the index of each program's first instruction
    instructions: Ints  # (instructions, 4)
    data: Floats  # constants, and vectors with a value for each table entry


@inner
def run_tape(
    tapes: Tapes,
    program: int,
    first_entry: int,
    entry_count: int,
    parameters: LaneArray,
    registers: LaneArray,
    table: LaneArray,
    first_row: int,
) -> None:
    """Evaluate `program` at `entry_count` entries, into the rows of `table` from `first_row`."""
    instructions = tapes.instructions[tapes.offsets[program] : tapes.offsets[program + 1]]
    for start in range(0, entry_count, BATCH_SIZE):
        batch_size = min(BATCH_SIZE, entry_count - start)
        for out in range(len(instructions)):
            opcode = instructions[out, OPCODE]
            stride = instructions[out, STRIDE]
            left = instructions[out, LEFT]
            right = instructions[out, RIGHT]
            length = batch_size if stride else 1
            if opcode == LOAD_PARAMETER:
                registers[out, 0] = parameters[left]
                continue
            if opcode == LOAD_DATA:
                data = tapes.data[left + stride * (first_entry + start) :]
                for i in range(length):
                    registers[out, i] = data[i]
                continue
            left_stride = instructions[left, STRIDE]
            if opcode == STORE:
                for i in range(batch_size):
                    table[first_row + start + i, right] = registers[left, i * left_stride]
                continue
            right_stride = instructions[right, STRIDE]
            for i in range(length):
                a = registers[left, i * left_stride]
                b = registers[right, i * right_stride]
                if opcode == ADD:
                    registers[out, i] = a + b
                elif opcode == SUBTRACT:
                    registers[out, i] = a - b
                elif opcode == MULTIPLY:
                    registers[out, i] = a * b
                elif opcode == DIVIDE:
                    registers[out, i] = a / b
                elif opcode == EXP:
                    registers[out, i] = exp(a)
                elif opcode == LOG:
                    registers[out, i] = log(a)
                elif opcode == LESS:
                    registers[out, i] = where(a < b, 1.0, 0.0)
                elif opcode == MASK:
                    registers[out, i] = where(a > 0.0, b, 0.0)
