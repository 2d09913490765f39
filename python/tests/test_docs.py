"""The examples in the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_python_page_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks and all("assert" in block for block in blocks)
    exec("\n".join(blocks), {})
