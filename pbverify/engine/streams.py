"""Random streams, which derive from the seed and from what they are for, and never from scheduling."""

import hashlib

import numpy as np


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    digest = hashlib.sha256(repr((seed, *purpose)).encode()).digest()
    # The quickest of NumPy's generators. Coverage spends most of its time in it.
    return np.random.Generator(np.random.SFC64(int.from_bytes(digest)))
