"""Payment terms by rule. Every word of a phrase must be accounted for; otherwise a person decides."""

import re
from dataclasses import dataclass
from unicodedata import normalize

import cn2an

from domain.core.values import Labelled

LONGEST_PHRASE = 200
MOST_DAYS = 366


class Mode(Labelled):
    PREPAY = "PREPAY", "先款后货"
    AFTER_SHIPMENT = "AFTER_SHIPMENT", "发货后付款"
    AFTER_RECEIPT = "AFTER_RECEIPT", "货到后付款"
    AFTER_ACCEPTANCE = "AFTER_ACCEPTANCE", "验收后付款"
    AFTER_INVOICE = "AFTER_INVOICE", "票到后付款"
    MONTH_END = "MONTH_END", "月结"
    NEXT_MONTH_DAY = "NEXT_MONTH_DAY", "次月固定日付款"
    SELL_THROUGH = "SELL_THROUGH", "实销实结"
    BATCH_HOLD = "BATCH_HOLD", "压批"


class Unit(Labelled):
    DAY = "day", "天"
    WORKDAY = "workday", "个工作日"
    DAY_OF_MONTH = "day_of_month", "日（每月）"


@dataclass(frozen=True)
class Term:
    mode: Mode
    n: int | None = None
    unit: Unit | None = None


def term_of(mode: Mode, n: int | None, unit: Unit | None) -> Term:
    """A term as a person gives it. With no unit, N counts calendar days."""
    if mode in (Mode.PREPAY, Mode.SELL_THROUGH, Mode.BATCH_HOLD):
        if n:
            raise ValueError(f"“{mode.label}”不带承付参数，请留空")
        return Term(mode)
    if mode is Mode.NEXT_MONTH_DAY:
        if n is None or not 1 <= n <= 31 or unit is Unit.WORKDAY:
            raise ValueError(f"“{mode.label}”的承付参数是每月几号，须在 1 到 31 之间")
        return Term(mode, n, Unit.DAY_OF_MONTH)
    if n is None or not 0 <= n <= MOST_DAYS or unit is Unit.DAY_OF_MONTH:
        raise ValueError(f"“{mode.label}”的承付参数是天数或工作日数，须在 0 到 {MOST_DAYS} 之间")
    return Term(mode, n, unit or Unit.DAY)


_PLAIN = str.maketrans("壹贰叁肆伍陆柒捌玖拾佰两帐", "一二三四五六七八九十百二账")
_DIGIT = "[一二三四五六七八九]"
# Well-formed numbers only: 三五 is "a few", and is left as two.
_NUMBER = re.compile(f"{_DIGIT}百(?:零{_DIGIT}|{_DIGIT}十{_DIGIT}?)?|{_DIGIT}?十{_DIGIT}?|{_DIGIT}|[0-9]+")
_N = f"(?:{_NUMBER.pattern})"
_PARTY = "(?:[甲乙买卖供需]方|供应商|供货方|采购方|购货方|买受人|出卖人)"
_GOODS = "(?:货物|货品|产品|商品|药品|设备|货(?!款))"
_BILL = "(?:电子)?(?:银行|商业)?(?:电子)?承兑(?:汇票)?"
_PAY = "(?:支付|付清|结清|结算|结账|结款|付款|回款|给付|汇款|付)"

# A phrase is rewritten as one letter for each word, and the longest word wins. "" is a word that changes nothing.
_WORDS = [
    (letter, re.compile(pattern))
    for letter, patterns in {
        "S": [f"(?:安排|组织)?发货|出货|出库|发运|{_GOODS}发出|发出{_GOODS}"],
        "R": [
            "货到|到货|见货|交货",
            f"收货(?!款)|{_GOODS}?签收|收到{_PARTY}?的?(?:全部)?{_GOODS}|交付{_GOODS}",
            f"{_GOODS}(?:到达|送达|送到|运抵|到货|交付|到)(?:{_PARTY}?(?:指定的?)?(?:仓库|库|地点|现场))?",
        ],
        "A": [
            f"{_GOODS}?经?{_PARTY}?(?:入库|质量)?(?:验收|质检|检验)(?:合格|通过|无误)(?:并?入库)?",
            f"{_GOODS}?经?{_PARTY}?验收(?:入库|完成|完毕)?",
        ],
        "I": ["票到|开票(?:日期)?|收票|见票|凭票|票(?=后)|(?:发票|专票)(?:到达|送达|开具|开出|到)?(?:日期)?"],
        # Words that only an invoice may follow: 发票30天内开具 says nothing of payment.
        "o": ["收到|开具|提供|凭|见|合格|足额|正式|合法|有效|合规|正规|等额|增值税|专用|普通"],
        "M": ["月结|按(?:自然)?月结算|每月结算|月度结算"],
        "N": ["次月|下个?月"],
        "E": ["每个?月"],
        "U": ["[当本]月(?=的?货款)"],
        "?": [f"{_N}个?(?:工作|自然|日历)?[日天]起"],  # at least so many
        "L": ["上个?月度?|上一个?月"],
        "d": [f"{_N}个?(?:天|自然[日天]|日历[日天])"],
        "k": [f"{_N}个?工作[日天]"],
        "r": [f"{_N}日"],  # a number of days, or a date
        "h": [f"{_N}号"],
        "n": [_N],
        "0": ["立即|即时|即|当[日天]|现(?=[结付])"],
        "p": [f"付现(?!金|汇)|{_PAY}(?:完毕)?|打款|(?<=[现即])结|[汇付]至|汇入"],
        "a": ["(?:之?日期?)?[之以]?后|再"],
        "b": ["[之以]?前"],
        "w": ["[之以]?内"],
        "B": [_BILL],
        "T": [f"(?:{_N}个月|半年)期?的?{_BILL}"],
        "X": [
            "[先现](?:[付打]?款|付钱?)[,后再]{1,2}(?:发货?|[交供提]?货)|先款$",
            "[带付]款提货|提货前付清|(?:款到|款清|见款)[即再]?(?:发货?|[交提供付]货)|付款[发交]货",
        ],
        "Y": ["预付款?|预先支付|先行?支?付(?=全)"],
        "K": [f"(?:全|货)?款到账?|收到(?:{_PARTY}|全部|全额)*[货全]?款"],
        "G": ["实销(?:实[结付]|月结)|以销定结|按?实际?销售?(?:数?量)?[结付][算款]|(?:销售?|售出?)后[结付][算款]"],
        "H": [
            "(?:滚动)?压一?批(?:次|结|货)?(?![算款清账])|(?:滚动)?压一?批|送二结一|下批结上批|批压批|压一结一|上打下"
        ],
        "C": ["现款现货|现货现款"],
        ",": ["[,;。+()、:]|\\.$"],
        "": [
            _PARTY,
            "应当|应|须|需|必须|在|于|自|从|向|给|的|并且?|且|经|起|之日起?|日起|起算|为|以|通过|采用|方式|进行",
            "一次性?|全部|全额|100%|相应|对应|该批|当批|本批|合同|货款|全款|款项|价款|款|最迟|不得?超过",
            "(?:指定的?)?(?:银行)?账户|将|账期|付款(?:期限|条件|方式)|结算(?:方式|周期|期限)",
            "(?:银行|对公)?(?:电汇|转账)|现金|现汇|支票|网银",
        ],
    }.items()
    for alternatives in patterns
    for pattern in (alternatives.split("|") if "(" not in alternatives else [alternatives])
]
_EVENTS = {
    frozenset("S"): Mode.AFTER_SHIPMENT,
    frozenset("R"): Mode.AFTER_RECEIPT,
    frozenset("A"): Mode.AFTER_ACCEPTANCE,
    frozenset("RA"): Mode.AFTER_ACCEPTANCE,  # which cannot come before receipt
    frozenset("I"): Mode.AFTER_INVOICE,
}
_THEN_PAY = "(?:[BT]?p[BT]?|T)?"
_ONLY_HOW = re.compile(r"p?(?:d?B|T)?p?")


def parse(phrase: str) -> Term | None:
    """None unless the phrase states one term and nothing else that could change it."""
    if not (words := _words(phrase)):
        return None
    letters, numbers = words
    terms: set[Term | None] = set()
    letters = re.sub("o+I", "I", letters)
    # A comma may stand between an event and its days.
    for clause in re.sub(r"(?<=[SRAIMa]),(?=[dkr])|(?<=[RA]),(?=A)", "", letters).split(","):
        count = len(re.findall("[dkrhn]", clause))
        own, numbers = numbers[:count], numbers[count:]
        if not _ONLY_HOW.fullmatch(clause):
            terms.add(_term(clause, own[0] if own else 0))
    if None in terms:
        return None
    stated = [term for term in terms if term and not any(_spells_out(other, term) for other in terms if other)]
    return stated[0] if len(stated) == 1 and stated[0] != Term(Mode.MONTH_END) else None


def _words(phrase: str) -> tuple[str, list[int]] | None:
    """The phrase's letters, and the numbers in them."""
    text = normalize("NFKC", phrase[: LONGEST_PHRASE + 1]).translate(_PLAIN)
    if len(phrase) > LONGEST_PHRASE or re.search(r"\d\s+\d", text):
        return None
    text = re.sub(rf"({_N})\(({_N})\)", _once, re.sub(r"\s", "", text))
    letters, numbers, at = "", [], 0
    while at < len(text):
        found = [(match, letter) for letter, word in _WORDS if (match := word.match(text, at))]
        if not found:
            return None
        match, letter = max(found, key=lambda each: each[0].end())
        if letter and letter in "dkrhn":
            numbers.append(_value(_NUMBER.findall(match[0])[0]))
        letters, at = letters + letter, match.end()
    return letters, numbers


def _once(repeated: re.Match[str]) -> str:
    """三十（30）is one number."""
    return repeated[1] if _value(repeated[1]) == _value(repeated[2]) else "?"


def _value(number: str) -> int:
    return int(number if number.isascii() else cn2an.cn2an(number, "normal" if number[0] == "十" else "strict"))


def _term(clause: str, n: int) -> Term | None:
    def says(pattern: str) -> bool:
        return re.fullmatch(pattern, clause) is not None

    unit = Unit.WORKDAY if "k" in clause else Unit.DAY
    event = _EVENTS.get(frozenset(clause) & frozenset("SRAI"))
    if n > MOST_DAYS:
        return None
    if event and says(f"(?:[SRAI]a?)+[dkr][wa]?{_THEN_PAY}"):
        return Term(event, n, unit)
    if event and says("(?:[SRAI]a?)+0p[BT]?|Ra?p[BT]?|Ip[BT]?"):
        return Term(event, 0, Unit.DAY)
    # 月结25日 may be the day on which the month closes.
    if says(f"Ma?(?:[dk][wa]?|rw|n){_THEN_PAY}|dMp?") or (says(f"Ma?r{_THEN_PAY}") and (n == 30 or n > 31)):
        return Term(Mode.MONTH_END, n, unit)
    if says("M?(?:N[rh]b?(?:pL?)?|E[rh]b?pL)[BT]?|[LU]N[rh]b?p|LE[rh]b?p") and 1 <= n <= 31:
        return Term(Mode.NEXT_MONTH_DAY, n, Unit.DAY_OF_MONTH)
    if says("X|Yp?|(?:Y|K|p)a(?:[dkr]w?)?S|K[dkr]w?S|[YK]S|Sb[BT]?[pY]"):
        return Term(Mode.PREPAY)
    idioms = {"C": Term(Mode.AFTER_RECEIPT, 0, Unit.DAY), "G": Term(Mode.SELL_THROUGH), "H": Term(Mode.BATCH_HOLD)}
    return (idioms | {"M": Term(Mode.MONTH_END)}).get(clause.removesuffix("p"))


def _spells_out(exact: Term, heading: Term) -> bool:
    """货到付款 and 月结 are also headings, which the next clause makes exact."""
    if heading == Term(Mode.MONTH_END):
        return exact.mode in (Mode.MONTH_END, Mode.NEXT_MONTH_DAY) and exact.n is not None
    return exact.mode is heading.mode and heading.n == 0 and bool(exact.n)
