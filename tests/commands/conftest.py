from pathlib import Path
from textwrap import dedent

import pytest

from pbverify.commands import publishing


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Figures take most of a small run's time, and have tests of their own.
    render = publishing.render_html
    monkeypatch.setattr(publishing, "render_html", lambda run, figures: render(run, figures=False))


@pytest.fixture
def write():
    """Writes a file of claims. Its text starts on line 3."""

    def write(text, name="claims.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"import numpy as np\nimport pbverify as pv\n{dedent(text).lstrip()}")
        return name

    return write


@pytest.fixture
def gap_claim():
    """The text of a bound that holds, and that is false once its `2 +` is `-2 +`."""
    return dedent("""
        @pv.costly(30)
        @pv.bound(n=pv.integers(1, 3), source=pv.sources("n"), m=pv.integers(1, 50), delta=pv.reals(0.05, 0.5))
        def gap(sample, source, m, delta):
            lhs = np.linalg.norm(sample.centre - source.centre, axis=-1)
            return lhs, (2 + np.sqrt(2 * np.log(1 / delta))) / np.sqrt(m)
    """)
