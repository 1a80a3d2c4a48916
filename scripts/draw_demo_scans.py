"""Draws the demo's three scanned contracts and their true values. Every company, person and price is invented."""

import json
import math
from decimal import ROUND_HALF_UP, Decimal
from importlib.resources import files
from pathlib import Path

import cn2an
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

OUT = Path(__file__).parent.parent / "sandbox/demo/data"
PAGE = (1654, 2339)  # A4 at 200 dpi
SCANNED = (1323, 1871)  # at 160 dpi
MARGIN, LEADING, ROW = 150, 54, 66
INK, SEAL_INK = (25, 25, 30), (222, 48, 56)

BUYER = "青屿安澜医药有限公司"
NUMBER_FORMATS = [r"QY-CG-\d{4}-\d{4}"]
HEADINGS = {"序号": 80, "商品名称": 360, "规格": 250, "单位": 100, "数量": 160, "单价（元）": 190, "金额（元）": 214}
ITEM_FIELDS = ("name", "spec", "unit", "quantity", "unit_price", "amount")

CONTRACTS = [
    {
        "supplier_name": "松岚禾风制药有限公司",
        "planner_name": "林晓",
        "contract_no": "QY-CG-2026-0417",
        "settlement_text": "电汇",
        "payment_term_text": "票到60天",
        "contract_validity": {"start": "2026-06-08", "end": "2027-06-07"},
        "items": [
            ("阿莫西林胶囊", "0.25g*24粒", "盒", "1200", "8.65"),
            ("布洛芬缓释胶囊", "0.3g*20粒", "盒", "600", "12.40"),
            ("氯雷他定片", "10mg*6片", "盒", "480", "9.85"),
            ("蒙脱石散", "3g*10袋", "盒", "350", "11.26"),
        ],
        "doubtful": None,
    },
    {
        "supplier_name": "望川青禾药业股份有限公司",
        "planner_name": "林晓",
        "contract_no": "WC2026-358",  # the supplier's own numbering, which fits no format of the site's
        "settlement_text": "银行转账",
        "payment_term_text": "月结30天",
        "contract_validity": {"start": "2026-06-15", "end": "2027-06-14"},
        "items": [
            ("盐酸二甲双胍片", "0.5g*60片", "瓶", "900", "6.38"),
            ("苯磺酸氨氯地平片", "5mg*28片", "盒", "720", "15.20"),
            ("阿托伐他汀钙片", "20mg*7片", "盒", "500", "21.75"),
        ],
        "doubtful": "contract_no",
    },
    {
        "supplier_name": "栖霞岭白石医药贸易有限公司",
        "planner_name": "林晓",
        "contract_no": "QY-CG-2026-0452",
        "settlement_text": "银行承兑汇票",
        "payment_term_text": "票到90天",
        "contract_validity": {"start": "2026-06-22", "end": "2027-06-21"},
        "items": [
            ("奥美拉唑肠溶胶囊", "20mg*14粒", "瓶", "800", "7.92"),
            ("板蓝根颗粒", "10g*20袋", "包", "360", "13.50"),
            ("维生素C片", "0.1g*100片", "瓶", "1500", "2.86"),
        ],
        "doubtful": "items[1].quantity",  # a drop of water has blurred it
    },
]


def font(size, family="Serif"):
    return ImageFont.truetype(str(files("pylopdf_fonts_zh_cn") / f"Noto{family}SC-Regular.otf"), size)


def true_values(contract):
    items = [dict(zip(ITEM_FIELDS, (*row, str(amount_of(*row[-2:]))), strict=True)) for row in contract["items"]]
    total = sum(Decimal(item["amount"]) for item in items)
    return {key: value for key, value in contract.items() if key != "doubtful"} | {
        "items": items,
        "total_amount": str(total),
    }


def amount_of(quantity, price):
    return (Decimal(quantity) * Decimal(price)).quantize(Decimal("0.01"), ROUND_HALF_UP)


def draw(values, doubtful=None):
    page = Image.new("RGB", PAGE, "white")
    pen, right = ImageDraw.Draw(page), PAGE[0] - MARGIN
    start, end = ("{}年{}月{}日".format(*map(int, day.split("-"))) for day in values["contract_validity"].values())

    def write(y, *texts):
        for x, text in zip((MARGIN, 940), texts, strict=False):
            pen.text((x, y), text, INK, font(30), anchor="lm")
        return y + LEADING

    pen.text((PAGE[0] / 2, 200), "药品批次采购合同", INK, font(58, "Sans"), anchor="mm")
    y = write(330, f"购货方（甲方）：{BUYER}", f"合同编号：{values['contract_no']}")
    y = write(y, f"供货方（乙方）：{values['supplier_name']}", f"计划员：{values['planner_name']}")
    y = write(y + 30, "一、甲方向乙方订购下列药品，价格均已含税：")
    rows = [list(HEADINGS)] + [[str(number), *item.values()] for number, item in enumerate(values["items"], 1)]
    for index, row in enumerate(rows, -1):
        x = MARGIN
        for field, width, text in zip(("", *ITEM_FIELDS), HEADINGS.values(), row, strict=True):
            pen.rectangle((x, y, x + width + 1, y + ROW + 1), outline=INK, width=2)
            pen.text((x + width / 2, y + ROW / 2), text, INK, font(29), anchor="mm")
            if doubtful == f"items[{index}].{field}":
                smudge(page, (x + 6, y + 4, x + width - 6, y + ROW - 2))
            x += width
        y += ROW
    pen.rectangle((MARGIN, y, right + 1, y + ROW + 1), outline=INK, width=2)
    capitals = cn2an.an2cn(values["total_amount"], "rmb")
    write(y + ROW / 2, f"  合计人民币（大写）：{capitals}", f"（小写）：{Decimal(values['total_amount']):,} 元")
    y += ROW + 70
    for clause in (
        f"二、结算方式：{values['settlement_text']}。",
        f"三、付款期限：{values['payment_term_text']}。",
        "四、乙方收到订单后五个工作日内送到甲方仓库，运费由乙方负担。",
        "五、每批药品须随货提供检验报告；破损、短少的，由乙方补足。",
        "六、履行中发生争议的，双方先行协商；协商不成的，提交仲裁。",
        f"七、合同有效期：{start}至{end}。",
        "八、本合同一式两份，双方各执一份，盖章后生效。",
    ):
        y = write(y, clause)
    y = write(y + 150, "甲方（盖章）", "乙方（盖章）")
    write(write(y, BUYER, values["supplier_name"]), start, start)
    pen.text((PAGE[0] / 2, 2220), "第 1 页 共 1 页", INK, font(24), anchor="mm")
    page = stamp(page, BUYER, (370, y - 10), tilt=9)
    return stamp(page, values["supplier_name"], (1190, y + 10), tilt=-14)


def smudge(page, box):
    page.paste(page.crop(box).filter(ImageFilter.GaussianBlur(9)), box)


def stamp(page, company, centre, tilt):
    seal = Image.new("RGB", (330, 330), "white")
    pen = ImageDraw.Draw(seal)
    pen.circle((165, 165), 158, outline=SEAL_INK, width=8)
    pen.text((165, 160), "★", SEAL_INK, font(110, "Sans"), anchor="mm")
    pen.text((165, 255), "合同专用章", SEAL_INK, font(32, "Sans"), anchor="mm")
    for char, angle in zip(company, np.linspace(-1.9, 1.9, len(company)), strict=True):
        letter = Image.new("L", (60, 60))
        ImageDraw.Draw(letter).text((30, 30), char, 255, font(36, "Sans"), anchor="mm")
        corner = (round(135 + 124 * math.sin(angle)), round(135 - 124 * math.cos(angle)))
        seal.paste(SEAL_INK, corner, letter.rotate(-math.degrees(angle), Image.Resampling.BICUBIC))
    layer = Image.new("RGB", PAGE, "white")
    layer.paste(seal.rotate(tilt, Image.Resampling.BICUBIC, fillcolor="white"), [round(at) - 165 for at in centre])
    return ImageChops.multiply(page, layer)


def scan(page, seed):
    """Fed in slightly crooked, on off-white paper, with the sensor's grain."""
    random = np.random.default_rng(seed)
    crooked = page.rotate(random.uniform(-1.2, 1.2), Image.Resampling.BICUBIC, fillcolor="white")
    pixels = np.asarray(crooked.resize(SCANNED, Image.Resampling.LANCZOS).filter(ImageFilter.GaussianBlur(0.4)))
    light = np.linspace(0.98, 0.94, SCANNED[1])[:, None, None] * (1, 0.995, 0.975)
    grain = random.normal(0, 2.5, (*pixels.shape[:2], 1))
    return Image.fromarray((pixels * light + grain).clip(0, 255).astype(np.uint8))


def main():
    listed = []
    for number, contract in enumerate(CONTRACTS, 1):
        values, file = true_values(contract), f"contract-{number}.pdf"
        page = scan(draw(values, contract["doubtful"]), seed=number)
        page.save(OUT / file, resolution=160, quality=60, creationDate=None, modDate=None)
        signed = values["contract_validity"]["start"].replace("-", "")
        name = f"{signed}_{values['supplier_name']}_{values['planner_name']}_批次合同_01.pdf"
        listed.append({"file": file, "intake_name": name, "doubtful": contract["doubtful"], "values": values})
    index = json.dumps({"number_formats": NUMBER_FORMATS, "contracts": listed}, ensure_ascii=False, indent=2)
    (OUT / "contracts.json").write_text(index + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
