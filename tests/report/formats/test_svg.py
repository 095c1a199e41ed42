from xml.etree import ElementTree

from pbverify.report.figures import bounds, canvas
from pbverify.report.formats.styles import StyleSheet
from pbverify.report.formats.svg import inline_svg


def marks(svg):
    """Each mark that is drawn: its tag, its text, and its position to a hundredth of a point."""
    found = ((node.tag.rpartition("}")[2], node) for node in ElementTree.fromstring(svg).iter())
    return [
        (tag, node.text, round(float(node.get("x", 0)), 2), round(float(node.get("y", 0)), 2))
        for tag, node in found
        if tag in ("path", "use", "text")
    ]


def test_a_figure_in_the_page_has_every_mark_in_half_the_bytes(run, make):
    name = '<b> style="x" 0.123456 &amp;'
    figure = bounds.spread([*run["lemma_3"].cases, make.bound_case(name)])
    whole, inline = canvas.save(figure, "svg"), inline_svg(figure, StyleSheet())
    assert marks(inline) == marks(whole)
    assert name in ElementTree.fromstring(inline).itertext()
    assert len(inline.encode()) < len(whole) / 2
