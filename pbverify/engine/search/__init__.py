"""Looking for a point at which a claim fails, and making it simple."""
