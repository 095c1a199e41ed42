"""The posterior that does a bound most harm, for each sample of a batch."""
