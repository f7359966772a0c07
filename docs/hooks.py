"""MkDocs hooks for what the manual takes from outside docs/.

Links are written for the repository, so that they work when the Markdown is read there. These
hooks point them at the site's copy of the same file.
"""

import logging
import os
import posixpath
import re
import subprocess
import sys
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).resolve().parent.parent
INCLUDED = {  # a page's path in the repository, and in the site
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "config/README.md": "configuration.md",
}
_SOURCES = {page: source for source, page in INCLUDED.items()}
_RELATIVE_LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[#)])")
_HELP = re.compile(r"^<!-- quintet (.*--help(?:-all)?) -->$", re.MULTILINE)

log = logging.getLogger("mkdocs.hooks")


def _target(link: str, page: str) -> str:
    """The repository path that a link on a page of the site means."""
    source = _SOURCES.get(page, f"docs/{page}")
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), link))


def _in_site(path: str) -> str:
    """Where the site has a repository file. Browsers show `.txt`, and download other kinds."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return INCLUDED.get(path, f"repository/{path.lstrip('.')}.txt")


def _help(arguments: str) -> str:
    printed = subprocess.check_output(
        [sys.executable, "-m", "quintet.cli", *arguments.split()],
        env=os.environ | {"PYTHONPATH": str(ROOT / "workflow"), "COLUMNS": "90", "NO_COLOR": "1"},
        text=True,
    )
    return f"```text\n{printed}```"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the included pages, the colours for code, and each repository file that is linked."""
    for source, page in INCLUDED.items():
        files.append(File.generated(config, page, abs_src_path=str(ROOT / source)))
    colours = HtmlFormatter().get_style_defs(".highlight")
    files.append(File.generated(config, "pygments.css", content=colours))
    for file in files.documentation_pages():
        for link in _RELATIVE_LINK.findall(file.content_string):
            path = _target(link, file.src_uri)
            if path.startswith("../") or not (ROOT / path).is_file():
                log.warning("%s links to %s, which is no file of the project.", file.src_uri, link)
            elif not files.get_file_from_path(_in_site(path)):
                files.append(File.generated(config, _in_site(path), abs_src_path=str(ROOT / path)))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Point links at the site, and put a command's help in place of its comment."""
    uri = page.file.src_uri

    def relink(link: re.Match[str]) -> str:
        return posixpath.relpath(_in_site(_target(link[0], uri)), posixpath.dirname(uri) or ".")

    return _HELP.sub(lambda comment: _help(comment[1]), _RELATIVE_LINK.sub(relink, markdown))
