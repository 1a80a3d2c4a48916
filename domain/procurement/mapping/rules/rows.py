"""The seven tables: their columns, what makes a row the same row, and who may change it."""

import re
from collections.abc import Set
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from domain.core.actor import Role
from domain.core.values import Input, Labelled, Name
from domain.procurement.rules.contract import Clause, Code
from domain.procurement.rules.naming import fold
from domain.procurement.rules.nodes import BOT_NODES, TASK_ROLES, BotError, Node
from domain.procurement.rules.terms import Mode, Term, Unit, term_of

# The members that a column allows, where that is not all of them.
OFFERED: dict[type[Labelled], list[Any]] = {Node: list(BOT_NODES), Role: list(TASK_ROLES)}


class Table(Labelled):
    SUPPLIERS = "suppliers", "供应商"
    GOODS = "goods", "货品"
    SETTLEMENTS = "settlements", "结算方式"
    PAYMENTS = "payments", "承付模式"
    NUMBERS = "numbers", "合同编号规则"
    ROLES = "roles", "角色路由"
    PLATFORMS = "platforms", "执行平台路由"


def _offered(member: Labelled) -> Labelled:
    if member not in OFFERED[type(member)]:
        raise ValueError("只能是" + "、".join(each.label for each in OFFERED[type(member)]))
    return member


BotNode = Annotated[Node, AfterValidator(_offered)]


def phrase_key(text: str | None) -> str:
    return fold(text or "").rstrip("。.;")


def strength_key(spec: str | None, pack: str | None = None) -> str:
    """0.25g×24粒 and 0.25G * 24粒 are one. Nothing is converted: 250mg is only a near match."""
    return re.sub(r"[×✕]|(?<=\S)X(?=\d)", "*", fold("*".join(filter(None, (spec, pack)))))


class Row(Input):
    """A field's title is its column's heading, and its examples are other headings that an import accepts."""

    table: ClassVar[Table]
    editors: ClassVar[Set[Role]]
    about: ClassVar[str]

    @property
    def key(self) -> str:
        raise NotImplementedError

    @property
    def cells(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Supplier(Row):
    table = Table.SUPPLIERS
    editors = {Role.PURCHASING, Role.ADMIN}
    about = "合同上的名称对应哪个供应商编码。一个供应商有几种写法，就写几行。"

    name: Name = Field(title="供应商名称", examples=["供应商", "名称", "供应商全称"])
    code: Code = Field(title="供应商编码", examples=["编码", "供应商代码", "供应商编号"])

    @property
    def key(self) -> str:
        return fold(self.name)


class Goods(Row):
    table = Table.GOODS
    editors = {Role.PURCHASING, Role.ADMIN}
    about = "品名、规格和包装都一致才算匹配；单位、生产厂家和供应商编码填了的，也须一致。"

    name: Name = Field(title="品名", examples=["货品名称", "商品名称", "药品名称", "通用名", "名称"])
    spec: Name | None = Field(default=None, title="规格", examples=["规格型号"], description="如 0.25g*24粒")
    pack: Name | None = Field(default=None, title="包装", description="规格里已经写了的不用再填")
    unit: Name | None = Field(default=None, title="单位", examples=["计量单位"])
    maker: Name | None = Field(default=None, title="生产厂家", examples=["厂家", "生产企业", "生产厂商"])
    supplier_code: Code | None = Field(default=None, title="供应商编码", description="不填则适用于所有供应商")
    code: Code = Field(title="货品编码", examples=["编码", "商品编码", "药品编码", "货品代码"])
    supply_source: Code | None = Field(default=None, title="M5 货源", examples=["货源"])

    @property
    def key(self) -> str:
        narrowing = (fold(each or "") for each in (self.unit, self.maker, self.supplier_code))
        return "|".join((fold(self.name), strength_key(self.spec, self.pack), *narrowing))


class Settlement(Row):
    table = Table.SETTLEMENTS
    editors = {Role.PLANNER, Role.PURCHASING, Role.ADMIN}
    about = "用什么付款，如电汇、银行承兑汇票。"

    text: Clause = Field(title="合同写法", examples=["结算方式", "名称"])
    code: Code = Field(title="结算方式编码", examples=["编码", "代码"])

    @property
    def key(self) -> str:
        return phrase_key(self.text)


class Payment(Row):
    table = Table.PAYMENTS
    editors = {Role.PLANNER, Role.ADMIN}
    about = "什么时候付款。有合同写法的行是字典，先于内置规则；没有的行给出一种模式在 M5 里的编码。"

    text: Clause | None = Field(default=None, title="合同写法", examples=["付款条件"])
    mode: Mode = Field(title="承付模式", examples=["模式"])
    n: int | None = Field(default=None, title="承付参数", examples=["N", "天数"], description="天数，或每月几号")
    unit: Unit | None = Field(default=None, title="参数单位", examples=["单位"], description="不选即按自然日")
    code: Code | None = Field(default=None, title="承付编码", examples=["编码", "M5 编码"])

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if not (self.text or self.code):
            raise ValueError("合同写法和承付编码至少填写一项")
        if self.text or self.n is not None or self.unit:
            self.unit = term_of(self.mode, self.n, self.unit).unit
        return self

    @property
    def term(self) -> Term:
        return Term(self.mode, self.n, self.unit)

    @property
    def key(self) -> str:
        return phrase_key(self.text) if self.text else f"|{self.mode}|{self.n}|{self.unit}"


class NumberRule(Row):
    table = Table.NUMBERS
    editors = {Role.PLANNER, Role.ADMIN}
    about = "识别出的合同编号须符合其中一条，否则由计划员核对。规则也用来分辨 O 与 0、I 与 1。"

    pattern: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)] = Field(
        title="编号格式", examples=["格式", "正则表达式"], description=r"正则表达式，如 HT-\d{4}-\d{5}"
    )
    note: Name | None = Field(default=None, title="说明", examples=["备注"])

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except (re.error, OverflowError):
            raise ValueError("不是有效的正则表达式") from None
        return pattern

    @property
    def key(self) -> str:
        return self.pattern


class RoleRule(Row):
    table = Table.ROLES
    editors = {Role.OPS, Role.ADMIN}
    about = "机器人失败时，待办发给哪个角色。没有规则的：未审核找计划员，数据问题找采购，质管资料找质管，其余找运维。"

    node: BotNode | None = Field(default=None, title="节点", description="不选即所有节点")
    error: BotError | None = Field(default=None, title="错误", examples=["错误码"], description="不选即所有错误")
    role: Annotated[Role, AfterValidator(_offered)] = Field(title="角色", examples=["处理角色"])

    @model_validator(mode="after")
    def _narrow(self) -> Self:
        if not (self.node or self.error):
            raise ValueError("节点和错误至少选择一项")
        return self

    @property
    def key(self) -> str:
        return f"{self.node}|{self.error}"


class PlatformRule(Row):
    table = Table.PLATFORMS
    editors = {Role.OPS, Role.ADMIN}
    about = "新单或某个节点交给哪个执行平台。已经建好的单不受影响。"

    node: BotNode | None = Field(default=None, title="节点", description="不选即新单的默认平台")
    platform: Code = Field(title="平台代码", examples=["执行平台", "平台"], description="见“机器人”页")

    @property
    def key(self) -> str:
        return str(self.node)


SHAPES: dict[Table, type[Row]] = {shape.table: shape for shape in Row.__subclasses__()}
MOST_ROWS = dict.fromkeys(Table, 50_000) | {Table.NUMBERS: 50}
