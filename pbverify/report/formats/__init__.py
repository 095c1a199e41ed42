"""The parts of `document`, written in one format a module. Each does all of its own escaping."""
