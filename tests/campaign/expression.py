"""Evaluates the language's formulas, which Python can parse once `^` is `**`."""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from precision import Array, elementary, exp, floor, like, power, sqrt

FUNCTIONS: dict[str, Callable[..., Array]] = {
    "abs": abs,
    "atan": elementary("atan", np.arctan),
    "ceil": elementary("ceil", np.ceil),
    "cos": elementary("cos", np.cos),
    "cosh": elementary("cosh", np.cosh),
    "coth": elementary("coth", lambda x: 1 / np.tanh(x)),
    "exp": exp,
    "floor": floor,
    "log": elementary("log", np.log),
    "max": np.maximum,
    "min": np.minimum,
    "sin": elementary("sin", np.sin),
    "sqrt": sqrt,
    "tanh": elementary("tanh", np.tanh),
}

OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: power,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(formula: str, **names: Array) -> Array:
    """The value of a formula or a condition, in the precision of the first name's value."""
    text = formula.replace("^", "**")
    model = next(iter(names.values()))

    def value(node: ast.expr) -> Array:
        match node:
            case ast.Constant():
                return like(
                    model, Fraction(text[node.col_offset : node.end_col_offset])
                )
            case ast.Name("pi"):
                return like(model, arb.pi())
            case ast.Name("inf"):
                return like(model, np.inf)
            case ast.Name(name):
                return names[name]
            case ast.UnaryOp(ast.USub(), inner):
                return -value(inner)
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return OPERATORS[type(sign)](value(left), value(right))
            case ast.BoolOp(ast.And(), parts):
                return all(value(part) for part in parts)
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name](*map(value, arguments))
        raise ValueError(f"cannot evaluate {formula}")

    return value(ast.parse(text, mode="eval").body)
