"""PAC-Bayes bounds."""

MODULES: tuple[str, ...] = ()
