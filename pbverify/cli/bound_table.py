"""What `pbverify bound` prints."""

import json
from decimal import ROUND_CEILING, Context

from pbverify.commands.bounding import Numbers, applicable_bounds


def bound_table(numbers: Numbers, delta: float, *, as_json: bool) -> str:
    """The bounds on each quantity, and the least of them once the choice among them is paid for."""
    groups = applicable_bounds(numbers, delta)
    chosen = {
        subject: applicable_bounds(numbers, delta / len(limits))[subject][0]
        for subject, limits in groups.items()
    }
    if as_json:
        records = [
            {
                "subject": subject,
                "delta": delta,
                "bounds": [limit._asdict() for limit in limits],
                "chosen_afterwards": chosen[subject]._asdict(),
            }
            for subject, limits in groups.items()
        ]
        return json.dumps(records)
    width = max(len(limit.name) for limits in groups.values() for limit in limits)
    lines = []
    for subject, limits in groups.items():
        lines.append(f"{subject}, at δ = {delta:g}:")
        lines += [f"  {name:{width}}  {_figure(bound):9}  {note}".rstrip() for name, bound, note in limits]
        if len(limits) > 1:
            lines.append(
                f"Each holds alone. Choosing afterwards costs δ: at δ/{len(limits)} each, "
                f"the least is {_figure(chosen[subject].bound)}."
            )
        lines.append("")
    return "\n".join(lines).rstrip()


def _figure(bound: float) -> str:
    """Four digits, rounded up as the bound itself is."""
    return f"{Context(prec=4, rounding=ROUND_CEILING).create_decimal_from_float(bound):g}"
