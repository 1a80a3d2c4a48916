"""Client of the OCR service. Any engine that keeps to the same HTTP contract can take its place."""

from collections.abc import Sequence

import httpx
from pydantic import BaseModel, ValidationError

# A file may wait its turn before the ten minutes that the service allows it.
TIMEOUT = httpx.Timeout(900, connect=5)


class Item(BaseModel):
    """Figures are decimal strings. What was not read is None."""

    name: str | None
    spec: str | None
    unit: str | None
    quantity: str | None
    unit_price: str | None
    amount: str | None


class Validity(BaseModel):
    start: str | None
    end: str | None


class Evidence(BaseModel):
    page: int  # from 1
    box: tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the page


class Doubt(BaseModel):
    field: str
    reason: str


class Reading(BaseModel):
    file: str
    supplier_name: str | None
    planner_name: str | None
    contract_no: str | None
    settlement_text: str | None
    payment_term_text: str | None
    contract_validity: Validity
    items: list[Item]
    total_amount: str | None
    field_confidence: dict[str, float]
    evidence: dict[str, Evidence]
    needs_review: list[Doubt]


class OcrRefused(Exception):
    """Trying again will not help. `reason` tells the planner why, in Chinese."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class NoWeights(OcrRefused):
    pass


class UnreadableFile(OcrRefused):
    pass


class OcrUnavailable(Exception):
    """Busy, crashed or unreachable: try again."""


class _Refusal(BaseModel):
    code: str
    reason: str


class Ocr:
    def __init__(self, http: httpx.AsyncClient, url: str) -> None:
        self._http = http
        self._url = url.rstrip("/")

    async def read_contract(self, name: str, content: bytes, number_formats: Sequence[str]) -> Reading:
        # A name from a Windows share may hold bytes that are not UTF-8.
        form = {"name": name.encode(errors="replace").decode(), "number_formats": list(number_formats)}
        try:
            response = await self._http.post(
                f"{self._url}/v1/contracts", data=form, files={"file": ("scan", content)}, timeout=TIMEOUT
            )
        except httpx.HTTPError as error:
            raise OcrUnavailable(f"the OCR service did not answer: {type(error).__name__}") from error
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            raise UnreadableFile("文件超过了文字识别服务的大小上限，请降低分辨率后重新扫描。")
        if response.status_code not in (200, 409, 422):
            raise OcrUnavailable(f"the OCR service answered {response.status_code}")
        try:
            if response.is_success:
                return Reading.model_validate_json(response.content)
            refusal = _Refusal.model_validate_json(response.content)
        except ValidationError:  # its text would quote the contract
            raise OcrUnavailable(f"the OCR service answered {response.status_code} with no reading") from None
        raise (NoWeights if refusal.code == "no_weights" else UnreadableFile)(refusal.reason)
