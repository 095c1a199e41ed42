"""Risk bounds, concentration radii, and the functions that compare an empirical risk with a true one."""
