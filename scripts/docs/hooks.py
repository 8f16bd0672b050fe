"""What MkDocs cannot do alone: the command line's reference, and links into the source tree."""

import argparse
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from omniflash.cli import build_parser

DOCS = Path(__file__).resolve().parents[2] / "docs"
SECTIONS = ["Tutorial", "Guides", "Reference", "Results"]
COMMANDS_MARK = "<!-- commands -->"
RELATIVE_LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)")
HELP_WIDTH = 96

log = logging.getLogger("mkdocs.hooks")


def command_sections(parser: argparse.ArgumentParser) -> Iterator[str]:
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not groups:
        style = parser.formatter_class
        parser.formatter_class = lambda prog: style(prog, width=HELP_WIDTH)  # type: ignore[call-arg]
        yield f"## {parser.prog}\n\n```\n{parser.format_help()}```\n"
    for group in groups:
        for _, command in sorted(group.choices.items()):
            yield from command_sections(command)


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """The site holds no source, so a link to some becomes its path, once it is known to exist."""
    folder = (DOCS / page.file.src_uri).parent

    def rewritten(link: re.Match[str]) -> str:
        target = (folder / link[2]).resolve()
        if target.is_relative_to(DOCS):
            return link[0]
        if not target.exists():
            log.warning("%s links to %s, which does not exist", page.file.src_uri, link[2])
        path = target.relative_to(DOCS.parent)
        return f"`{path}`" if link[1].strip("`") == str(path) else f"{link[1]} (`{path}`)"

    if COMMANDS_MARK in markdown:
        markdown = markdown.replace(COMMANDS_MARK, "\n".join(command_sections(build_parser())))
    return RELATIVE_LINK.sub(rewritten, markdown)


def on_nav(nav: Navigation, **_: object) -> Navigation:
    nav.items.sort(key=lambda item: SECTIONS.index(str(item.title)) if item.is_section else -1)
    return nav
