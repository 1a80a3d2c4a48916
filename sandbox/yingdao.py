"""Yingdao's job API. Whoever holds a `YingdaoControl` plays the robots. Nothing outlasts the process."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from uuid import uuid4

import httpx
from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sandbox.client import connection
from sandbox.control import SandboxControl
from sandbox.faults import Faults
from sandbox.records import Record

Status = Literal["waiting", "running", "stopping", "finish", "error", "stopped", "skipped", "cancel"]

_OPEN = ("waiting", "running", "stopping")
_CALLS_PER_SECOND = {"start": 10, "query": 30, "stop": 10, "upload": 5}
_TOKEN_SECONDS = 7200
# A private cloud's limit before version 6, the lowest that the vendor gives.
_PARAMS_CHARACTERS = 3000


class Enterprise(Record):
    access_key_id: str
    access_key_secret: str
    app_uuid: str
    account_name: str
    callback_url: str | None = None


class Job(Record):
    job_uuid: str
    access_key_id: str
    idempotent_uuid: str | None
    texts: dict[str, str]
    files: dict[str, bytes]
    status: Status = "waiting"
    remark: str = ""
    outputs: dict[str, str] = {}
    screenshot: bytes = b""


class _Param(BaseModel):
    name: str
    value: str
    type: Literal["str", "int", "float", "bool", "file"]


class _Start(BaseModel):
    app: str = Field(alias="robotUuid")
    account: str | None = Field(default=None, alias="accountName")
    group: str | None = Field(default=None, alias="robotClientGroupUuid")
    scope: Literal["any", "all"] = Field(default="any", alias="executeScope")
    once: str | None = Field(default=None, alias="idempotentUuid", max_length=36)
    wait: int = Field(default=600, alias="waitTimeoutSeconds", ge=60, le=950_400)
    run: int | None = Field(default=None, alias="runTimeout", ge=60, le=950_400)
    params: list[_Param] = []


@dataclass
class YingdaoStandIn:
    faults: Faults
    enterprises: dict[str, Enterprise] = field(default_factory=dict)
    tokens: dict[str, tuple[str, float]] = field(default_factory=dict)
    uploads: dict[str, bytes] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    calls: Counter[tuple[str, str, int]] = field(default_factory=Counter)

    def token_for(self, key_id: str, secret: str) -> Response:
        if key_id not in self.enterprises or self.enterprises[key_id].access_key_secret != secret:
            return _refusal(400, "accessKeyId 或 accessKeySecret 错误")
        if self.tokens.get(key_id, ("", 0))[1] <= time.time():
            self.tokens[key_id] = uuid4().hex, time.time() + _TOKEN_SECONDS
        token, ends = self.tokens[key_id]
        return _answer({"accessToken": token, "expiresIn": int(ends - time.time())})

    async def serve(self, request: Request, operation: str, act: Callable[[Enterprise], Response]) -> Response:
        bearer, now = request.headers.get("authorization", "").removeprefix("Bearer "), time.time()
        key_id = next((key for key, (token, ends) in self.tokens.items() if token == bearer and ends > now), None)
        if key_id is None:
            return _refusal(401, "token 无效")
        self.calls[key_id, operation, int(now)] += 1
        if self.calls[key_id, operation, int(now)] > _CALLS_PER_SECOND[operation]:
            return _refusal(429, "请求过于频繁")
        enterprise = self.enterprises[key_id]
        return await self.faults.around(request, "yingdao", operation, lambda: act(enterprise), corp_id=key_id)

    def upload(self, name: str, content: bytes) -> Response:
        if not name.endswith((".txt", ".csv", ".xlsx")) or len(name) > 100 or len(content) > 10 * 1024 * 1024:
            return _refusal(400, "文件类型或大小不符合要求")
        self.uploads[key := uuid4().hex] = content
        return _answer({"fileKey": key})

    def start(self, enterprise: Enterprise, body: dict[str, Any]) -> Response:
        try:
            start = _Start.model_validate(body)
            files = {param.name: self.uploads[param.value] for param in start.params if param.type == "file"}
        except (ValidationError, KeyError):
            return _refusal(400, "参数错误")
        if sum(len(param.model_dump_json()) for param in start.params) > _PARAMS_CHARACTERS:
            return _refusal(400, "参数过长")
        if start.app != enterprise.app_uuid:
            return _refusal(400, "应用不存在")
        if bool(start.account) == bool(start.group) or start.account not in (None, enterprise.account_name):
            return _refusal(400, "机器人不存在")
        for job in self.jobs_of(enterprise.access_key_id):
            if start.once and job.idempotent_uuid == start.once:
                return _answer({"jobUuid": job.job_uuid, "idempotentFlag": True})
        job = Job(
            job_uuid=str(uuid4()),
            access_key_id=enterprise.access_key_id,
            idempotent_uuid=start.once,
            texts={param.name: param.value for param in start.params if param.type != "file"},
            files=files,
        )
        self.jobs[job.job_uuid] = job
        return _answer({"jobUuid": job.job_uuid, "idempotentFlag": False})

    def about_a_job(self, enterprise: Enterprise, operation: str, job_uuid: object, request: Request) -> Response:
        job = next((job for job in self.jobs_of(enterprise.access_key_id) if job.job_uuid == job_uuid), None)
        if job is None:
            return _refusal(400, "job 不存在")
        if operation == "stop":
            job.status = "stopping" if job.status in _OPEN else job.status
            return _answer(None)
        picture = str(request.url_for("yingdao_screenshot", job_uuid=job.job_uuid)) if job.screenshot else None
        said = {"jobUuid": job.job_uuid, "status": job.status, "remark": job.remark, "screenshotUrl": picture}
        return _answer(said | {"robotParams": {"inputs": _listed(job.texts), "outputs": _listed(job.outputs)}})

    def jobs_of(self, key_id: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.access_key_id == key_id]

    async def call_back(self, job: Job) -> None:
        url = self.enterprises[job.access_key_id].callback_url
        if url and job.status in ("finish", "error", "stopped"):
            names = {"dataType": "job", "jobUuid": job.job_uuid, "idempotentUuid": job.idempotent_uuid}
            outcome = {"status": job.status, "msg": job.remark, "result": _listed(job.outputs)}
            with suppress(httpx.HTTPError):
                async with connection() as http:
                    await http.post(url, params={"timestamp": int(time.time())}, json=names | outcome)


def yingdao_router(faults: Faults) -> APIRouter:
    router, yingdao = APIRouter(), YingdaoStandIn(faults)

    @router.post("/yingdao/oapi/token/v2/token/create")
    async def token(
        key_id: Annotated[str, Form(alias="accessKeyId")], secret: Annotated[str, Form(alias="accessKeySecret")]
    ) -> Response:
        return yingdao.token_for(key_id, secret)

    @router.post("/yingdao/oapi/dispatch/v2/file/upload")
    async def upload(request: Request, file: UploadFile) -> Response:
        content = await file.read()
        return await yingdao.serve(request, "upload", lambda _: yingdao.upload(file.filename or "", content))

    @router.post("/yingdao/oapi/dispatch/v2/job/{operation}")
    async def job(request: Request, operation: Literal["start", "query", "stop"], body: dict[str, Any]) -> Response:
        def act(enterprise: Enterprise) -> Response:
            if operation == "start":
                return yingdao.start(enterprise, body)
            return yingdao.about_a_job(enterprise, operation, body.get("jobUuid"), request)

        return await yingdao.serve(request, operation, act)

    @router.get("/yingdao/screenshots/{job_uuid}")
    async def yingdao_screenshot(job_uuid: str) -> Response:
        return Response(yingdao.jobs[job_uuid].screenshot, media_type="image/png")

    @router.put("/_sandbox/yingdao/enterprise")
    async def register(enterprise: Enterprise) -> None:
        yingdao.enterprises[enterprise.access_key_id] = enterprise
        yingdao.tokens.pop(enterprise.access_key_id, None)

    @router.get("/_sandbox/yingdao/jobs")
    async def jobs(key_id: str) -> list[Job]:
        return yingdao.jobs_of(key_id)

    @router.put("/_sandbox/yingdao/job")
    async def move(request: Request) -> None:
        moved = Job.model_validate_json(await request.body())
        yingdao.jobs[moved.job_uuid] = moved
        await yingdao.call_back(moved)

    return router


@dataclass
class YingdaoControl:
    """One enterprise's side of the stand-in."""

    sandbox: SandboxControl
    enterprise: Enterprise

    async def register(self) -> None:
        """Doing so again takes up changes to `enterprise`, and ends its token."""
        await self.sandbox.call("PUT", "yingdao/enterprise", self.enterprise.model_dump())

    async def jobs(self) -> list[Job]:
        """Oldest first."""
        found = await self.sandbox.call("GET", "yingdao/jobs", key_id=self.enterprise.access_key_id)
        return TypeAdapter(list[Job]).validate_json(found)

    async def move(self, job: Job, status: Status, **outcome: Any) -> None:
        """What the job's robot did. `outcome` may give `outputs`, a `remark` and a `screenshot`."""
        moved = job.model_copy(update={"status": status, **outcome})
        await self.sandbox.call("PUT", "yingdao/job", moved.model_dump(mode="json"))


def _listed(values: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value, "type": "str"} for name, value in values.items()]


def _answer(data: object) -> Response:
    return JSONResponse({"code": 200, "success": True, "requestId": uuid4().hex, "data": data})


def _refusal(code: int, message: str) -> Response:
    return JSONResponse({"code": code, "success": False, "requestId": uuid4().hex, "msg": message})
