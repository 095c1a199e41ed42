"""Convert raw columns to features and labels, by the same rules for every format."""
