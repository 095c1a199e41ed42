"""Times a million evaluations of each bound, as a Markdown table.

    python benchmarks/bounds.py

The risks, divergences and other statistics differ from one evaluation to the next; m and δ are shared.
Each time is the best of three, checks of the arguments included. JAX runs in double precision, compiled.
"""

import inspect
import timeit
from functools import partial

import jax
import numpy as np

import pbverify as pv

COUNT, M = 10**6, 7000
TRACEABLE = (
    "maurer mcallester catoni pac_bayes_lambda time_uniform single_draw pac_bayes_bernstein "
    "unexpected_bernstein split_kl first_order tandem c_bound hoeffding chernoff bernstein maurer_pontil"
)


def statistics():
    rng = np.random.default_rng(0)
    risk, kl, share = rng.uniform(0, 0.5, COUNT), rng.uniform(0, 100, COUNT), rng.random(COUNT)
    spread = share * risk * (1 - risk)
    return {
        **dict.fromkeys(["risk", "tandem_risk"], risk),
        **dict.fromkeys(["kl", "log_ratio"], kl),
        **dict.fromkeys(["variance", "true_variance", "disagreement"], spread),
        **dict.fromkeys(["c", "lam"], share + 0.01),
        "second_moment": risk**2 + spread,
        "excess": share * risk / 2,
        "errors": np.rint(M * risk),
    }


def seconds(work):
    return f"{min(timeit.repeat(work, number=1, repeat=3)):.3f}"


def compiled(function, arrays):
    program, arrays = jax.jit(function), jax.device_put(arrays)
    return lambda: jax.block_until_ready(program(**arrays))


def main():
    known = statistics()
    print("| Bound | NumPy, s | `jit`, s |\n|---|--:|--:|")
    for name in [*TRACEABLE.split(), "binomial", "hoeffding_bentkus"]:
        function = partial(getattr(pv.bounds, name), m=M, delta=0.05)
        arrays = {key: known[key] for key in inspect.signature(function).parameters if key in known}
        with jax.enable_x64(True):
            traced = seconds(compiled(function, arrays)) if name in TRACEABLE.split() else ""
        print(f"| `{name}` | {seconds(partial(function, **arrays))} | {traced} |")
    errors, sizes = known["errors"][: COUNT // 100], M + np.arange(COUNT // 100)
    print(
        f"\nbinomial, 10⁴ evaluations with different m: {seconds(lambda: pv.bounds.binomial(errors, sizes, 0.05))} s"
    )
    print(f"betting, one sample of 10⁶ losses: {seconds(lambda: pv.bounds.betting(known['risk'], 0.05))} s")


if __name__ == "__main__":
    main()
