"""HTTPS, and the client's address behind a proxy."""

import asyncio
import os
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress

import httpx
import pytest
import trustme

from sandbox.client import Client, eventually
from tests.support.command import COMMAND
from tests.support.stack import port_block


@asynccontextmanager
async def second_api(stack, verify=True, scheme="http", **settings):
    """Another API process on the same home, as `liuzhuan serve api` runs it."""
    with port_block() as port:
        env = {f"LIUZHUAN_{name.upper()}": str(value) for name, value in {"port": port, **settings}.items()}
        process = await asyncio.create_subprocess_exec(
            *COMMAND, "serve", "api", "--home", stack.settings.home, env=os.environ | env, stderr=subprocess.DEVNULL
        )
        try:
            async with httpx.AsyncClient(
                base_url=f"{scheme}://127.0.0.1:{port}", verify=verify, trust_env=False
            ) as http:

                async def ready():
                    with suppress(httpx.ConnectError):
                        return (await http.get("/readyz")).is_success

                await eventually(ready, "the API")
                yield http
        finally:
            process.terminate()
            await process.wait()


async def address_recorded(company, http, name):
    forwarded = {"X-Forwarded-For": "198.51.100.1, 203.0.113.9"}
    admin = Client(http, company.admin.token)
    made = await admin.data("POST", "/api/organisations", json={"name": name}, headers=forwarded)
    return (await admin.get("/api/audit", recordId=made["id"]))["items"][0]["ip"]


def sign_in(company):
    return {"tenant": company.code, "login": "admin", "password": company.password}


@pytest.mark.slow
async def test_it_serves_https_with_the_sites_certificate(stack, company, tmp_path):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "site.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "site.key")
    trust = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())

    files = {"tls_certificate": tmp_path / "site.pem", "tls_key": tmp_path / "site.key"}
    async with second_api(stack, trust, "https", **files) as http:
        signed_in = await http.post("/api/auth/login", json=sign_in(company))
        invited = await Client(http, company.admin.token).post(
            "/api/users", {"login": "li", "name": "李", "roles": ["OPS"]}
        )

    assert "Secure" in signed_in.headers["set-cookie"]
    assert invited["link"].startswith(f"{http.base_url}/links/password/")


@pytest.mark.slow
async def test_a_trusted_proxy_keeps_the_clients_address_and_nobody_else_can_claim_one(stack, company):
    async with second_api(stack, trusted_proxies="127.0.0.1", public_url="https://liuzhuan.example") as http:
        assert await address_recorded(company, http, "经代理") == "203.0.113.9"
        assert "Secure" in (await http.post("/api/auth/login", json=sign_in(company))).headers["set-cookie"]

    assert await address_recorded(company, company.around.http, "直连") == "127.0.0.1"
