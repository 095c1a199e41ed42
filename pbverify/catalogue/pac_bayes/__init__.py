"""PAC-Bayes bounds."""

MODULES = (
    "finite_classes",
    "binary_kl",
    "heavy_tails",
    "spherical_prior",
    "lemmas",
    "printed_theorem",
    "repaired_theorem",
    "controls",
)
