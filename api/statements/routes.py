from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query

router = APIRouter(prefix="/api/statements", tags=["statements"])

Switch = Literal["enable", "disable"]
OfStrategy = Annotated[UUID | None, Query(alias="strategyId")]
