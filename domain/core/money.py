"""Money is whole fen or `Decimal`, never float."""

from decimal import ROUND_HALF_UP, Decimal

import cn2an


def to_fen(yuan: Decimal) -> int:
    return int(yuan.scaleb(2).to_integral_value(ROUND_HALF_UP))


def to_yuan(fen: int) -> Decimal:
    return Decimal(fen).scaleb(-2)


def line_fen(quantity: Decimal, unit_price: Decimal) -> int:
    """Each line is rounded by itself, half up."""
    return to_fen(quantity * unit_price)


def grouped(fen: int) -> str:
    return f"{to_yuan(fen):,.2f}"


def digits(value: Decimal | None, fewest_places: int) -> str:
    """A quantity or a unit price, with no digit lost and no more zeros than are asked for."""
    if value is None:
        return ""
    return f"{value:,.{max(fewest_places, -int(value.normalize().as_tuple().exponent))}f}"


def in_capitals(fen: int) -> str:
    return str(cn2an.an2cn(f"{to_yuan(fen):.2f}", "rmb"))
