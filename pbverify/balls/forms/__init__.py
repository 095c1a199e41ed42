"""The ball forms of library functions, looked up by the function that each replaces.

A form raises `NotImplementedError` or `TypeError` on arguments that it does not cover, and the call is then
made in doubles like any other that has no form.
"""

from pbverify.balls.forms import elementary, laws, linalg, numpy_functions, python, special
from pbverify.balls.forms.table import FORMS

__all__ = ["FORMS", "elementary", "laws", "linalg", "numpy_functions", "python", "special"]
