"""Prints the contracts of `tests/ocr/layouts.toml` with Chromium, scans them, and says what each one states."""

import io
import tomllib
from decimal import Decimal
from pathlib import Path
from string import Template

import cn2an
import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

LAYOUTS = tomllib.loads((Path(__file__).parents[1] / "ocr/layouts.toml").read_text("utf-8"))
FORMATS = [r"HT-\d{4}-\d{3}"]
NAMES = {"supplier": "远山药业有限公司", "buyer": "临江医药有限公司", "number": "HT-2026-358"}
GOODS = [
    ("甲硝唑片", "0.2g*21片", "盒", "3.50"),
    ("注射用头孢哌酮钠舒巴坦钠", "1.5g", "支", "18.60"),
    ("利巴韦林颗粒", "50mg*18袋", "盒", "4.25"),
    ("复方氨酚烷胺胶囊", "12粒*2板", "盒", "126.80"),
    ("维生素C片", "100mg*100片", "瓶", "2.10"),
    ("硝苯地平控释片", "30mg*7片", "盒", "23.45"),
    ("乳酸钠林格注射液", "500ml", "袋", "5.08"),
]
STYLE = """
@page{size:A4;margin:20mm} body{font:10.5pt/1.6 'Noto Serif CJK SC'} h1{text-align:center;font-size:18pt}
p{display:flex;margin:5pt 0} p>span{flex:1} table{width:100%;border-collapse:collapse;margin:8pt 0}
td,th{border:1px solid;padding:3px 5px;text-align:center;line-height:1.35;font-size:10pt} .left td{text-align:left}
"""
FOOT = "<td colspan=$width>合计（大写）：$capitals　　（小写）¥$total"


def goods(layout):
    for row in range(layout["rows"]):
        name, spec, unit, price = GOODS[row % len(GOODS)]
        quantity = (row * 37 + 20) % 90 * 10 + 60
        figures = {"quantity": str(quantity), "unit_price": price, "amount": str(quantity * Decimal(price))}
        yield {"name": name, "spec": spec, "unit": unit} | figures


def stated(layout):
    items = list(goods(layout))
    return {
        "supplier_name": NAMES["supplier"],
        "planner_name": None,
        "contract_no": NAMES["number"],
        "settlement_text": "电汇",
        "payment_term_text": "票到30天",
        "contract_validity": {"start": "2026-03-01", "end": "2027-02-28"},
        "items": items,
        "total_amount": str(sum(Decimal(item["amount"]) for item in items)),
    } | {field: value or None for field, value in layout.get("expect", {}).items()}


def html(layout):
    headings, cells = zip(*(column.split("=") for column in layout["columns"].split("|")), strict=True)
    rows = [item | _derived(item) | {"row": row} for row, item in enumerate(goods(layout), 1)]
    sums = {"total": "amount", "count": "quantity", "net_total": "net", "tax_total": "tax", "total_myriads": "myriads"}
    facts = NAMES | {name: sum(Decimal(row[column]) for row in rows) for name, column in sums.items()}
    facts |= {"capitals": cn2an.an2cn(str(facts["total"]), "rmb"), "width": len(cells)}
    head = layout.get("head", "<th>" + "<th>".join(headings))
    body = "".join(Template("<tr><td>" + "<td>".join(cells)).substitute(row) for row in rows)
    table = f"<table class=goods><thead><tr>{head}<tbody>{body}<tr>{layout.get('foot', FOOT)}</table>"
    lines = (
        line if line.startswith(("<h1", "<table", "<div")) else f"<p><span>{line.replace('|', '</span><span>')}</p>"
        for line in layout["body"].replace("$table", table).splitlines()
    )
    return f"<!doctype html><style>{STYLE}{layout.get('css', '')}</style>{Template(''.join(lines)).substitute(facts)}"


async def scan(chromium, layout):
    page = await chromium.new_page()
    await page.set_content(html(layout))
    printed = pypdfium2.PdfDocument(await page.pdf(prefer_css_page_size=True))
    await page.close()
    damage = _photographed if layout.get("photo") else _skewed
    first, *rest = (damage(sheet.render(scale=200 / 72).to_pil().convert("RGB")) for sheet in printed)
    file = io.BytesIO()
    first.save(file, "PDF", save_all=True, append_images=rest, resolution=200, quality=70)
    return file.getvalue()


def _derived(item):
    amount = Decimal(item["amount"])
    net, net_price = (round(Decimal(item[name]) / Decimal("1.13"), 2) for name in ("amount", "unit_price"))
    return {"net": net, "net_price": net_price, "tax": amount - net, "myriads": (amount / 10_000).normalize()}


def _skewed(sheet):
    return sheet.rotate(0.8, Image.Resampling.BICUBIC, fillcolor="white").filter(ImageFilter.GaussianBlur(0.6))


def _photographed(sheet):
    """On a dark desk, from below and from one side."""
    corners = [(0, 0), (sheet.width, 0), sheet.size, (0, sheet.height)]
    seen = np.array([(0.15, 0.03), (0.87, 0.08), (0.97, 0.91), (0.02, 0.98)]) * sheet.size
    equations = [
        row
        for (x, y), (u, v) in zip(seen, corners, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    view = np.linalg.solve(equations, np.ravel(corners)).tolist()
    photo = sheet.transform(sheet.size, Image.Transform.PERSPECTIVE, view, Image.Resampling.BICUBIC, fillcolor="#543")
    return photo.point(lambda level: level * 0.82).filter(ImageFilter.GaussianBlur(0.6))
