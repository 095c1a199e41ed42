"""Terminal text, HTML and exports, from a `Run` alone.

`contents` arranges the results by printed statement. `sections`, `tables` and `figures` say what a report holds, as
the parts that `document` defines. `formats` writes those parts as HTML, Markdown, LaTeX, CSV or terminal text, and
`exports` names the files.
"""
