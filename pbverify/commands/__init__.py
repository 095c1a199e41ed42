"""What the commands do, as functions that return records. The command line only parses and prints."""
