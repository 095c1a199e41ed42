"""Sources, which are laws of rows; batches of samples from them; and exact sums over all samples."""
