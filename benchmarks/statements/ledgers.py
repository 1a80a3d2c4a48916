"""Invented ledgers, with 50 lines for each customer."""

import random
from collections.abc import Iterator
from datetime import date

LINES_EACH = 50
_SALES, _GOODS = 8, 6
_ITEMS = ("机油滤清器", "前刹车片", "全合成机油 5W-30 4L", "火花塞", "空调滤芯", "雨刮片 24 寸", "防冻液", "正时皮带")


def code_of(customer: int) -> str:
    return f"K{customer:06d}"


def ledger(customers: int, month: date, seed: int) -> bytes:
    chance = random.Random(seed)
    rows = (row for customer in range(customers) for row in _rows(customer, month, chance))
    return "\n".join(("客户编码,客户名称,单据编号,日期,单据类型,商品,数量,单价,金额", *rows)).encode()


def _rows(customer: int, month: date, chance: random.Random) -> Iterator[str]:
    who = f"{code_of(customer)},第{customer}号汽修厂"
    for sale in range(_SALES):
        day = month.replace(day=chance.randint(1, 28))
        for item in chance.sample(_ITEMS, _GOODS):
            price = chance.randint(500, 40000) / 100
            yield f"{who},XS{customer}-{sale},{day},销售,{item},{chance.randint(1, 20)},{price:.2f},"
    for receipt in range(LINES_EACH - _SALES * _GOODS):
        day = month.replace(day=chance.randint(1, 28))
        yield f"{who},SK{customer}-{receipt},{day},收款,,,,{chance.randint(1, 100)}"
