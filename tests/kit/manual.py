"""The manual's pages and examples."""

import re

from kit import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
MANUAL = "\n".join((ROOT / page).read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def examples(page):
    """The Python blocks of a page, by the file name in the comment that each starts with."""
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / page).read_text())
    return {re.match(r"# (\S+\.py)\n", block)[1]: block for block in blocks}
