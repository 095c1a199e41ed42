"""Claims about every point: inequalities and identities."""

from typing import Any

from pbverify.claims.claim import Claim, Decorator


class Inequality(Claim):
    kind = "inequality"


class Identity(Claim):
    kind = "identity"


def inequality(**spaces: Any) -> Decorator:
    r"""Claim that lhs ≤ rhs at every point, where the function returns ``lhs, rhs``.

    Each keyword gives the space of the argument of that name; a plain value stands for itself.
    The function's name is the claim's id, and its docstring the statement. Arrays compare entry by entry.

    Other Parameters
    ----------------
    expect : str
        The verdict that makes the exit status 0 (default ``"holds"``). No judge reads it.
    cite : str
        Where the statement is printed, as ``"Smith (2020), Lemma 7, second part"``: paper, name, detail.
    paper : str
        The full reference of that paper. One claim that cites it is enough.
    printed : bool
        Whether the paper itself says this. By default it does if the claim has `cite` and no `corrects`.
    featured : bool
        Show its evidence as a figure at the top of the report.
    symbols : dict
        The statement's LaTeX for an argument, such as ``{"loc": r"\mu"}``, in which a witness is written.
    shows : function
        More values for a witness, of any of the arguments and of a bound's failing `sample`: a dict by
        LaTeX symbol, or by the name of an argument that the claim transforms before it uses it.
    corrects : claim or id, or a list of them
        The false statements that this one replaces.
    steps : list of claims or ids
        Its proof, line by line.
    given : function
        A precondition, of any of the arguments. Points that do not meet it are skipped.
    cases : list of dict
        Points that are always tried. Arguments that a case leaves out get ordinary values.
    tolerance : float
        For a claim that calls a solver, such as `quad` or `brentq`: the accuracy that you vouch for.
        A gap refutes only above ``tolerance * max(1, abs(lhs), abs(rhs))``.
    """
    return Inequality.decorator(spaces)


def identity(**spaces: Any) -> Decorator:
    """Claim that lhs = rhs at every point. The options are those of `inequality`."""
    return Identity.decorator(spaces)
