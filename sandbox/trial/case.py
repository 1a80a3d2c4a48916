"""A made-up contract to try a bot on, and a clerk who enters the documents that come before the node being tried."""

from collections.abc import Iterable
from decimal import Decimal
from uuid import uuid4

from sandbox.bot.nodes import NODES, typed_for
from sandbox.bot.protocol import Assignment, Contract, Item, Purpose
from sandbox.client import connection
from sandbox.control import SandboxControl
from sandbox.records import ACCOUNT, Document
from sandbox.systems import rebates
from sandbox.trial.platform import Run

_LEASE_SECONDS = 900
_GOODS = [
    ("000137", "阿莫西林胶囊", "0.25g*24粒", "盒", "100", "12.5000", "1250.00"),
    ("Q20458", '医用纱布 3" <无菌>', None, "包", "3", "0.3350", "1.01"),
    ("Q31006", "氯化钠注射液", "250ml", "袋", "2400", "2.1800", "5232.00"),
]


class Case:
    def __init__(self, sandbox_url: str) -> None:
        self._url = sandbox_url
        self.control = SandboxControl(sandbox_url)
        self.contract_no = f"SY-{uuid4().hex[:8].upper()}"
        columns = ("goods_code", "name", "spec", "unit", "quantity", "unit_price", "amount")
        items = [Item.model_validate(dict(zip(columns, row, strict=True), supply_source="厂家直供")) for row in _GOODS]
        self.contract = Contract(
            contract_no=self.contract_no,
            contract_type="BATCH",
            supplier_code="GYS0042",
            supplier_name="青禾医药（试验）有限公司 A&B 分部",
            planner_name="林晓",
            settlement_text="电汇",
            settlement_code="JS01",
            payment_term_text="月结60天",
            payment_mode="MONTH_END",
            payment_code="CF06",
            payment_n=60,
            payment_unit="day",
            valid_from="2026-01-01",
            valid_to="2026-12-31",
            total_amount=sum((item.amount for item in items), Decimal()),
            items=items,
        )

    def reference(self, node: str) -> str:
        return f"{self.contract_no}-{list(NODES).index(node) + 4:02d}"

    def run(
        self, node: str, purpose: Purpose = "EXECUTE", *, lease_seconds: float = _LEASE_SECONDS, submit: bool = False
    ) -> Run:
        job_id, given = str(uuid4()), self.contract.model_copy(update={"submit_for_approval": submit}, deep=True)
        if node == "REBATE_LINES":
            given.rows = list(range(1, len(given.items) + 1))
            given.workbook_url = f"/api/jobs/{job_id}/rebate-workbook?attemptNo=2"
        assignment = Assignment(
            job_id=job_id,
            job_no=self.contract_no,
            node_code=node,
            # Not 1, which a bot might send without reading it.
            attempt_no=2,
            purpose=purpose,
            reference=self.reference(node),
            lease_seconds=lease_seconds,
            input=given,
        )
        return Run(assignment, self.workbook() if given.rows else b"")

    def workbook(self, headings: Iterable[str] = rebates.HEADINGS) -> bytes:
        items = self.contract.items
        rows = [(i.goods_code, i.name, i.spec, i.unit, i.quantity, i.unit_price, i.amount) for i in items]
        return rebates.template(headings, rows)

    async def documents(self, node: str) -> list[Document]:
        return await self.control.documents(kind=NODES[node].kind, contract_no=self.contract_no)

    async def prepare(self, node: str) -> None:
        """Enter the document that this node builds on, and those that it builds on in turn."""
        source = NODES[node].source
        if source and source not in self.contract.documents:
            self.contract.documents[source] = await self.enter(source)

    async def enter(self, node: str, reference: str | None = None) -> str:
        """Enter the node's document by hand, and give its number. A contract is submitted for approval too."""
        await self.prepare(node)
        system, kind = NODES[node].system, NODES[node].kind
        values = typed_for(NODES[node], self.contract) | {"reference": reference or self.reference(node)}
        files = {"workbook": ("细单.xlsx", self.workbook())} if kind == "import" else None
        async with connection(60, base_url=f"{self._url}/{system}") as http:
            await http.post("/sign-in", data=dict(zip(("username", "password"), ACCOUNT, strict=True)))
            saved = await http.post(f"/{kind}/new", data=values, files=files)
        number = saved.headers["Location"].rpartition("/")[2]
        if kind == "contract":
            await self.control.submit_for_approval(number)
        return number
