"""Each address of a page that is written in the code leads to a page. Most are in branches that no other test shows."""

import re
from pathlib import Path

from tests.platform.test_identity_and_tenants import ROUTES

ROOT = Path(__file__).parents[2]
PAGES = [path.split("/") for method, path in ROUTES if method == "GET"]
# Up to its first value, if that is a whole segment: `/{id}` in Python, and `/{{ id }}` or `/" ~ id` in a template.
ADDRESS = re.compile(r"""["'](/(?:console|h5)(?:/[a-z-]+)*)(/\{+[\w. ]*\}+(?=["'/?#])|/["'] ~|(?=["'?#]))""")


def leads_somewhere(written: list[str], *, to_a_value: bool) -> bool:
    """It may be only the beginning of an address, as a router's prefix is."""
    wanted = [*written, "{"] if to_a_value else written
    return any(
        len(page) >= len(wanted)
        and all(part.startswith("{") or part == ours for part, ours in zip(page, wanted, strict=False))
        for page in PAGES
    )


def test_no_link_leads_nowhere():
    sources = [*ROOT.glob("api/templates/**/*.html"), *ROOT.glob("api/**/*.py"), *ROOT.glob("domain/**/*.py")]
    links = {(path, *found) for path in sources for found in ADDRESS.findall(path.read_text(encoding="utf-8"))}

    dead = [
        f"{path.relative_to(ROOT)}: {address}{value}"
        for path, address, value in sorted(links)
        if not leads_somewhere(address.split("/"), to_a_value=bool(value))
    ]

    assert len(links) > 200
    assert dead == []
