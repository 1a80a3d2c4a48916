"""Rendering for the stand-ins' pages."""

import re
from urllib.parse import quote

from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from sandbox.books import CHINA

_LINK = re.compile(r"""<a\s+href=["'](https?://[^"']+)["']\s*>(.*?)</a>|(https?://[!#-;=?-~]+)""", re.IGNORECASE)


def page(template: str, status_code: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status_code)


def download(name: str, content: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, 200, {"Content-Disposition": disposition}, "application/octet-stream")


def _with_links(text: str) -> Markup:
    """As WeCom shows a text message: bare addresses and `<a href>` are links, and nothing else is markup."""
    html, position = Markup(), 0
    for link in _LINK.finditer(text):
        anchor = Markup('<a href="{}">{}</a>').format(link[1] or link[3], link[2] or link[3] or "")
        html += escape(text[position : link.start()]) + anchor
        position = link.end()
    return html + escape(text[position:])


_templates = Environment(loader=PackageLoader("sandbox"), autoescape=True, undefined=StrictUndefined)
_templates.filters["with_links"] = _with_links
_templates.filters["china_time"] = lambda moment: f"{moment.astimezone(CHINA):%Y-%m-%d %H:%M:%S}"
