"""The API process."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from api.app import create_app
from config.settings import Settings, SettingsError


class _Server(uvicorn.Server):
    """Uvicorn tells an application of a stop only after its requests have ended, which is too late for a long poll."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        assert isinstance(self.config.app, FastAPI)
        self.config.app.state.nodes_offered.close()
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    if bool(settings.tls_certificate) != bool(settings.tls_key):
        raise SettingsError("Set both LIUZHUAN_TLS_CERTIFICATE and LIUZHUAN_TLS_KEY, or neither.")
    config = uvicorn.Config(
        create_app(settings),
        host=settings.host,
        port=settings.port,
        ssl_certfile=settings.tls_certificate,
        ssl_keyfile=settings.tls_key,
        # Anyone can send X-Forwarded-For. It counts only when it comes from a proxy that the operator named.
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="websockets-sansio",
        # Sockets carry short messages and raw sound, which does not compress.
        ws_max_size=64 * 1024,
        ws_per_message_deflate=False,
        # Longer than clients and proxies keep an idle connection, so that it is they who close it.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    # Once it has stopped, it raises the signal again.
    with suppress(KeyboardInterrupt):
        _Server(config).run()
