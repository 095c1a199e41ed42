"""The mathematics: posteriors, sources, moments, risks, divergences and bounds."""
