"""The interpreter of traced formulas: one instruction at a time, over a block of rows."""

import math

import numpy as np

from skelaug.arrays import Array
from skelaug.kernels.jit import exact_kernel
from skelaug.kernels.random import uniform

CONSTANT, INPUT, UNIFORM, OUTPUT = range(4)
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, WHERE, SIN, COS, SQRT, LOG, POWER = range(4, 16)
_BLOCK = 64


@exact_kernel
def run_tape(code: Array, constants: Array, keys: Array, inputs: Array, out: Array) -> None:
    """Instruction n, `(operation, a, b, c)`, leaves its result in register n."""
    registers = np.empty((len(code), min(len(keys), _BLOCK)))
    for first in range(0, len(keys), _BLOCK):
        rows = min(_BLOCK, len(keys) - first)
        for n in range(len(code)):
            operation, a, b, c = code[n, 0], np.uint64(code[n, 1]), np.uint64(code[n, 2]), np.uint64(code[n, 3])
            if operation == MULTIPLY:
                for i in range(rows):
                    registers[n, i] = registers[a, i] * registers[b, i]
            elif operation == ADD:
                for i in range(rows):
                    registers[n, i] = registers[a, i] + registers[b, i]
            elif operation == SUBTRACT:
                for i in range(rows):
                    registers[n, i] = registers[a, i] - registers[b, i]
            elif operation == UNIFORM:
                for i in range(rows):
                    registers[n, i] = uniform(keys[np.uint64(first + i)], a)
            elif operation == CONSTANT:
                for i in range(rows):
                    registers[n, i] = constants[a]
            else:
                for i in range(rows):
                    if operation == OUTPUT:
                        out[np.uint64(first + i), b] = registers[a, i]
                    elif operation == INPUT:
                        registers[n, i] = inputs[np.uint64(first + i), a]
                    else:
                        registers[n, i] = _calculate(operation, registers[a, i], registers[b, i], registers[c, i])


@exact_kernel
def _calculate(operation: int, x: float, y: float, z: float) -> float:
    if operation == WHERE:
        return y if x != 0.0 else z
    if operation == LESS:
        return 1.0 if x < y else 0.0
    if operation == AT_MOST:
        return 1.0 if x <= y else 0.0
    if operation == DIVIDE:
        return x / y
    if operation == SIN:
        return math.sin(x)
    if operation == COS:
        return math.cos(x)
    if operation == SQRT:
        return math.sqrt(x)
    if operation == LOG:
        return math.log(x)
    return math.pow(x, y)
