"""The manual holds together: each link leads somewhere, and each page and picture is linked to.

Each command that it gives exists, with its options.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import typer
from markdown_it import MarkdownIt

from cli.main import app

ROOT = Path(__file__).parents[2]
INDEX = ROOT / "docs/README.md"
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])


@cache
def parsed(page):
    # Tables are left as paragraphs, which is far quicker and finds the same links.
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: lower case, no punctuation, and a number on each repeat."""
    seen, tokens = Counter(), parsed(page)
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in inline.children)
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def links(page):
    """Each link or picture within the repository, as its file and its anchor."""
    for token in parsed(page):
        for child in token.children or ():
            if child.type in ("link_open", "image"):
                address = urlsplit(child.attrGet("href") or child.attrGet("src"))
                if not address.scheme:
                    target = (page.parent / unquote(address.path)).resolve() if address.path else page
                    yield target, unquote(address.fragment)


def broken(page):
    return [
        f"{page.name} → {target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def unknown_commands(text):
    """The commands and options in code spans and blocks that `liuzhuan` lacks."""
    root = typer.main.get_command(app)
    for line in re.findall(r"(?:^|`|[$|&] |bin/)liuzhuan ([^`#&\n]+)", text, re.MULTILINE):
        command, words = root, line.split()
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands.get(words.pop(0))
        options = {"--help", *(name for each in getattr(command, "params", ()) for name in each.opts)}
        if command is None or set(re.findall(r"--[a-z-]+", line)) - options:
            yield line.strip()


def test_every_command_and_option_exists():
    assert list(unknown_commands("\n".join(page.read_text(encoding="utf-8") for page in PAGES))) == []
    wrong = "`liuzhuan up --port 1`, `liuzhuan down`\n$ liuzhuan models fetch && liuzhuan models fetch --all"
    assert list(unknown_commands(wrong)) == ["down", "models fetch --all"]


def test_every_link_and_anchor_resolves():
    assert [link for page in PAGES for link in broken(page)] == []


def test_a_missing_page_picture_or_heading_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# Tokens (令牌)\n\n[ok](#tokens-令牌) `[code](c.md)` [x](#keys) [y](b.md) ![z](z.webp)", "utf-8")
    assert broken(page) == ["a.md → a.md#keys", "a.md → b.md#", "a.md → z.webp#"]


def test_the_index_lists_every_page():
    assert set(ROOT.glob("docs/**/*.md")) - {INDEX} - {target for target, _ in links(INDEX)} == set()


def test_every_picture_is_shown():
    assert set(ROOT.glob("docs/images/*")) - {target for page in PAGES for target, _ in links(page)} == set()
