"""A small client of the platform's public API, for the demo and for tests."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar
from uuid import uuid4

import httpx

T = TypeVar("T")

# Making one takes longer than a call does.
tls = cache(httpx.create_ssl_context)


def connection(timeout: float = 30, **options: Any) -> httpx.AsyncClient:
    """For a call or two. It goes through no proxy."""
    return httpx.AsyncClient(verify=tls(), trust_env=False, timeout=timeout, **options)


class Refused(Exception):
    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        self.answer = response.json()
        super().__init__(f"{response.request.method} {response.request.url.path}: {self.answer}")


@dataclass(frozen=True)
class Client:
    """One caller. `get`, `post`, `put` and `patch` give the envelope's data, or raise `Refused`."""

    http: httpx.AsyncClient
    token: str | None = None
    id: str = ""

    async def request(self, method: str, path: str, *, key: str | None = None, **parts: Any) -> httpx.Response:
        headers = {"Idempotency-Key": key or str(uuid4())} | parts.pop("headers", {})
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        request = self.http.build_request(method, path, headers=headers, **parts)
        # Callers share a connection pool, but must not share whoever signed in last.
        request.headers.pop("Cookie", None)
        return await self.http.send(request)

    async def data(self, method: str, path: str, **parts: Any) -> Any:
        response = await self.request(method, path, **parts)
        if not response.is_success:
            raise Refused(response)
        return response.json()["data"]

    async def get(self, path: str, **query: Any) -> Any:
        return await self.data("GET", path, params=query or None)

    async def post(self, path: str, body: object = None) -> Any:
        return await self.data("POST", path, json=body)

    async def put(self, path: str, body: object) -> Any:
        return await self.data("PUT", path, json=body)

    async def patch(self, path: str, body: object) -> Any:
        return await self.data("PATCH", path, json=body)

    async def until(self, path: str, status: str) -> Any:
        """The record at this path, once it has this status."""

        async def reached() -> Any:
            found = await self.get(path)
            return found["status"] == status and found

        return await eventually(reached, f"{path} to be {status}")

    async def upload(self, purpose: str, name: str, content: bytes) -> str:
        stored = await self.data("POST", "/api/files", data={"purpose": purpose}, files={"file": (name, content)})
        return str(stored["id"])

    async def signed_in(self, route: str, body: dict[str, Any]) -> "Client":
        """The caller that one of the `/api/auth/…` routes signs in."""
        token = (await self.post(f"/api/auth/{route}", body))["token"]
        return Client(self.http, token, (await Client(self.http, token).get("/api/me"))["id"])

    async def task_for(self, case_id: str) -> dict[str, Any] | None:
        """The task in this caller's inbox about a case, if there is one."""
        mine = (await self.get("/api/tasks/my", size=100, sort="createdAt,desc"))["items"]
        found = next((task for task in mine if task["caseId"] == case_id), None)
        return found and await self.get(f"/api/tasks/{found['id']}")

    async def submit(self, task: dict[str, Any], action: str, note: str | None = None, **fields: Any) -> Any:
        body = {"action": action, "submitToken": task["submitToken"], "fields": fields, "note": note}
        return await self.post(f"/api/tasks/{task['id']}/submit", body)


def secret_of(link: str) -> str:
    return link.rpartition("/")[2]


async def eventually(probe: Callable[[], Awaitable[T | None]], what: str = "a result", seconds: float = 90) -> T:
    """Ask until the answer is neither empty nor false."""
    deadline = asyncio.get_running_loop().time() + seconds
    while not (answer := await probe()):
        if asyncio.get_running_loop().time() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what}.")
        await asyncio.sleep(0.2)
    return answer
