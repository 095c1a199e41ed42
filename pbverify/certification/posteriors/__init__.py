"""A PAC-Bayes bound for any NumPyro posterior, any prior and any bounded loss."""
