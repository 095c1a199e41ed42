"""Claims, the spaces that their arguments range over, and the loader that finds them."""
