"""Terminal text, HTML and exports, from a `Run` alone.

`sections`, `tables` and `figures` say what a report holds, in the vocabulary of `document`. Each of `html`,
`markdown`, `latex` and `console` writes that vocabulary in one format, and does all of its escaping.
"""
