"""Write the manual's measured figures from the tables that are stored under `benchmarks`.

A page asks for a block with the lines `<!-- figures:NAME -->` and `<!-- /figures -->`. The
function of that name in `manual_tables` gives the Markdown that goes between them.
"""

import re
from collections.abc import Callable

from manual_tables import benchmarks, headlines, studies, verdicts
from manual_tables.stored import ROOT

_BLOCK = re.compile(r"<!-- figures:(\w+) -->\n.*?<!-- /figures -->", re.DOTALL)


def _writer(name: str) -> Callable[[], str]:
    for module in (benchmarks, headlines, studies, verdicts):
        if hasattr(module, name):
            return getattr(module, name)
    raise LookupError(f"A page asks for the figures {name!r}, but no function has that name.")


def _filled(block: re.Match[str]) -> str:
    return f"<!-- figures:{block[1]} -->\n\n{_writer(block[1])()}\n\n<!-- /figures -->"


def generated() -> dict[str, str]:
    """Return each page with its blocks up to date, by its path in the repository."""
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    return {
        page.relative_to(ROOT).as_posix(): _BLOCK.sub(_filled, page.read_text("utf-8"))
        for page in pages
    }


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, "utf-8")
