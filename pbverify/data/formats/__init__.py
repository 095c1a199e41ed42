"""A reader for each file format, which returns a `RawTable`, and the parts that readers share."""
