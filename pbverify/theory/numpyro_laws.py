"""Recognising the elliptical laws among NumPyro's own distributions."""

from typing import Any, NamedTuple

import numpy as np
from numpyro import distributions

from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, namespace, real_array


class Parameters(NamedTuple):
    family: str
    loc: Array
    scale_tril: Array
    shape: Array = None


def elliptical_parameters(law: Any) -> Parameters | None:
    """Those of a Normal, a MultivariateNormal or a MultivariateStudentT, and None for anything else.

    A Normal's last axis holds independent coordinates, with or without ``to_event(1)``.
    """
    base = law
    while isinstance(base, distributions.Independent | distributions.ExpandedDistribution):
        base = base.base_dist
    known = distributions.Normal | distributions.MultivariateNormal | distributions.MultivariateStudentT
    if not isinstance(base, known) or law.event_dim > 1:
        return None
    shape, loc = law.shape() or (1,), real_array(base.loc, "loc")
    if isinstance(base, distributions.Normal):
        scale = real_array(base.scale, "scale")
        factor = namespace(scale).broadcast_to(scale, shape)[..., None] * np.eye(shape[-1])
    else:
        factor = real_array(base.scale_tril, "scale_tril")
    if namespace(factor) is np and (factor.diagonal(axis1=-2, axis2=-1) <= 0).any():
        raise InputError(f"The scales of a {type(base).__name__} must be positive.")
    loc = namespace(loc).broadcast_to(loc, shape) + 0.0
    if isinstance(base, distributions.MultivariateStudentT):
        return Parameters("student_t", loc, factor, base.df)
    return Parameters("gaussian", loc, factor)
