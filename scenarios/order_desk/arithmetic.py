"""Decimal arithmetic on text from a model. Nothing is run as code, and no number can grow large."""

import ast
import operator
import re
from decimal import Context, Decimal, localcontext

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def evaluate(expression: str) -> int | float:
    """Raises ValueError for anything but arithmetic with a result under 10**30."""
    if not re.fullmatch(r"[0-9+\-*/%^(). ]+", expression):
        raise ValueError("use only numbers, + - * / % ** and brackets")
    try:
        with localcontext(Context(prec=30, Emin=-29, Emax=29)):
            value = +_value_of(ast.parse(expression.strip().replace("^", "**"), mode="eval").body)
            return int(value) if value == int(value) else float(value)
    except SyntaxError:
        raise ValueError("not a complete expression") from None
    except ArithmeticError:
        raise ValueError("the result is undefined or too large") from None


def _value_of(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(int() | float() as number):
            return Decimal(str(number))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value_of(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value_of(left), _value_of(right))
    raise SyntaxError
