"""A claim's own code, run again in ball arithmetic: every number is exact, or a midpoint and a proven radius.

`lifting` rebuilds a function around the numbers of `numbers`, the arrays of `arrays`, and the library
functions of `forms`. What else happened on the way, such as a call that has no ball form, is in `trace`.
"""
