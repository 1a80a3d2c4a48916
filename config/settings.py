"""Settings of one installation: where its servers are and how it is reached.

Business settings belong to a tenant and are edited in the console: see `config.site`.
"""

import os
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

T = TypeVar("T")

ENV_PREFIX = "LIUZHUAN_"
OPERATOR_FILE = "settings.env"
RUNTIME_FILE = "runtime.env"
# Any of these turns on TLS towards Temporal.
TEMPORAL_TLS_SETTINGS = (
    "temporal_tls",
    "temporal_tls_ca",
    "temporal_tls_server_name",
    "temporal_tls_certificate",
    "temporal_tls_key",
    "temporal_api_key",
)


class SettingsError(Exception):
    """A setting is missing or unusable. The message says which, and what to do."""


def default_home() -> Path:
    return Path("/var/lib/liuzhuan") if os.geteuid() == 0 else Path.home() / ".local/share/liuzhuan"


def default_programs_dir() -> Path:
    # PostgreSQL refuses to run as root, and another user cannot enter root's home.
    return Path("/var/cache/liuzhuan/programs") if os.geteuid() == 0 else Path.home() / ".cache/liuzhuan/programs"


def default_ocr_processes() -> int:
    """One to a core, in at most half of the memory. Each peaks under 1 GB."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 10**9
    return max(1, min(cores, int(gigabytes / 2), 8))


class Settings(BaseSettings):
    """The descriptions make docs/reference/settings.md: after a change, run `make references`."""

    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, extra="ignore", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Field(
        default_factory=default_home, description="The [home](../running.md#the-home). Not read from `settings.env`."
    )
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = Field(
        default="INFO", description="The least that is logged."
    )
    secret_key: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="Generated at the first start. Every process of one installation needs the same, for ever.",
    )
    password_hash_megabytes: int = Field(
        default=64,
        ge=1,
        le=1024,
        description="The memory that Argon2id spends on each new password. Keep at least 19 for real accounts.",
    )

    programs_dir: Path = Field(
        default_factory=default_programs_dir, description="Where the embedded servers' programs are installed."
    )
    conda_channel: str = Field(
        default="conda-forge",
        description="Where those programs come from. Or a mirror, such as `https://mirror.example/conda-forge`.",
    )

    host: str = Field(default="127.0.0.1", description="The address on which the API listens.")
    port: int = Field(
        default=8600,
        ge=1,
        le=65500,
        description="The API's port. The [other ports](../running.md#ports) follow from it.",
    )
    public_url: str | None = Field(
        default=None, description="The one address that phones and browsers use. Without it, the host and port."
    )
    tls_certificate: Path | None = Field(
        default=None, description="A PEM file. With it and its key, the API serves HTTPS."
    )
    tls_key: Path | None = Field(default=None, description="The certificate's private key, as a PEM file.")
    trusted_proxies: Annotated[list[str], NoDecode] = Field(
        default=[], description="Addresses of the proxies whose forwarded headers are believed, separated by commas."
    )
    requests_per_minute: int = Field(
        default=12_000,
        ge=0,
        description="What one API process answers for one account, or one address that is not signed in. 0 lifts it.",
    )

    database_url: SecretStr | None = Field(
        default=None, description="An [outside](../running.md#outside-servers) PostgreSQL database, which must exist."
    )
    temporal_address: str | None = Field(default=None, description="An outside Temporal, as `host:port`.")
    temporal_namespace: str = Field(default="liuzhuan", description="The namespace in Temporal.")
    temporal_ui_url: str | None = Field(
        default=None, description="Where ops reach Temporal's UI. The console links to it."
    )
    temporal_tls: bool = Field(default=False, description="Reach Temporal over TLS. Each of the next five implies it.")
    temporal_tls_ca: Path | None = Field(
        default=None, description="PEM file of the authority that signed Temporal's certificate, if not a public one."
    )
    temporal_tls_server_name: str | None = Field(
        default=None, description="The name in Temporal's certificate, if not the host of its address."
    )
    temporal_tls_certificate: Path | None = Field(
        default=None, description="PEM file of the certificate that we show Temporal, for mutual TLS."
    )
    temporal_tls_key: Path | None = Field(default=None, description="PEM file of that certificate's key, unencrypted.")
    temporal_api_key: SecretStr | None = Field(
        default=None, description="Sent to Temporal as a bearer token, and only over TLS."
    )
    s3_url: str | None = Field(default=None, description="An outside S3 store.")
    s3_access_key: str | None = Field(default=None, description="The store's access key.")
    s3_secret_key: SecretStr | None = Field(default=None, description="The store's secret key.")
    s3_bucket: str = Field(default="liuzhuan", description="The bucket that holds all files.")
    valkey_url: SecretStr | None = Field(default=None, description="An outside Valkey, as a `redis://` address.")
    mqtt_url: SecretStr | None = Field(default=None, description="An outside MQTT broker.")
    ocr_url: str | None = Field(default=None, description="An outside OCR service.")

    worker_pulse_file: Path | None = Field(
        default=None, description="A file that a healthy worker touches every five seconds, for a health check."
    )

    ocr_processes: int = Field(
        default_factory=default_ocr_processes,
        ge=1,
        le=32,
        description="How many contracts are [read at once](../ocr.md#the-service).",
    )
    ocr_models: Path | None = Field(
        default=None, description="A folder of OCR weights, used instead of downloaded ones."
    )
    ocr_hubs: Annotated[list[str], NoDecode] = Field(
        default=[
            "https://huggingface.co/{repo}/resolve/main/{file}",
            "https://modelscope.cn/api/v1/models/{repo}/repo?Revision=master&FilePath={file}",
        ],
        description="Where OCR weights are fetched: the addresses of mirrors, or `none`.",
    )
    wecom_url: str = Field(default="https://qyapi.weixin.qq.com", description="The base address of WeCom's API.")
    wecom_sign_in_url: str = Field(
        default="https://open.weixin.qq.com", description="The base address of WeCom's OAuth page."
    )
    sms_url: str = Field(
        default="https://dysmsapi.aliyuncs.com", description="The base address of Aliyun's [SMS](../channels.md) API."
    )
    wechat_url: str = Field(
        default="https://api.weixin.qq.com", description="The base address of an official account's API."
    )
    wechat_sign_in_url: str = Field(
        default="https://open.weixin.qq.com", description="The base address of an official account's OAuth page."
    )
    wechatpay_url: str = Field(
        default="https://api.mch.weixin.qq.com", description="The base address of [WeChat Pay's](../wechat-pay.md) API."
    )
    amap_url: str = Field(default="https://restapi.amap.com", description="The base address of the geocoder.")
    routing_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        description="An OSRM server for [road times](../replanning.md#travel-times).",
    )
    routing_profile: str = Field(default="bike", description="The OSRM server's profile.")
    routing_table_size: int = Field(default=100, ge=2, le=500, description="The OSRM server's `--max-table-size`.")
    yingdao_url: str = Field(
        default="https://api.yingdao.com",
        description="The base address of [Yingdao's](../platforms.md#yingdao) API. A private cloud has its own.",
    )
    intake_dir: Path | None = Field(
        default=None, description="The folder watched for scans. Without it, `intake/` in the home."
    )
    intake_settle_seconds: float = Field(
        default=30, gt=0, description="How long a scan must stay unchanged before it is taken."
    )

    metrics_token: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="The bearer token with which Prometheus reads [`/metrics`](../monitoring.md#metrics).",
    )
    otlp_url: str | None = Field(
        default=None,
        pattern=r"^https?://[^\s/]+/\S+$",
        description="Turns [traces](../monitoring.md#traces) on, as in `http://collector:4318/v1/traces`.",
    )
    traced_share: float = Field(
        default=1, ge=0, le=1, description="The share of requests that are traced. Give every process the same."
    )

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _split_on_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("ocr_hubs", mode="before")
    @classmethod
    def _hub_addresses(cls, value: object) -> object:
        """`none` asks no hub. A bare address is a mirror of Hugging Face."""
        if not isinstance(value, str):
            return value
        hubs = [] if value.strip().lower() == "none" else value.replace(",", " ").split()
        if not all(hub.startswith(("http://", "https://")) for hub in hubs):
            raise ValueError("each address must start with https:// or http://")
        return [hub if "{file}" in hub else hub.rstrip("/") + "/{repo}/resolve/main/{file}" for hub in hubs]

    @property
    def base_url(self) -> str:
        """The one address that phones and browsers reach."""
        if self.public_url:
            return self.public_url.rstrip("/")
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return f"{'https' if self.tls_certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def intake_folder(self) -> Path:
        return self.intake_dir or self.home / "intake"


def load_settings(home: Path | None = None, *, runtime: bool = True) -> Settings:
    """Read the environment, then the operator's file in the home, then what `liuzhuan up` wrote there.

    With `runtime=False` the last is left out, which tells `up` the servers that the operator named.
    """
    home = (home or Settings().home).absolute()
    names = (RUNTIME_FILE, OPERATOR_FILE) if runtime else (OPERATOR_FILE,)
    try:
        return Settings(home=home, _env_file=[home / name for name in names], _env_file_encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {error.filename}: {error.strerror}. Run as the home's owner.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{home / OPERATOR_FILE} is not UTF-8 text. Save it as UTF-8.") from None


def required(value: T | None, name: str) -> T:
    if value is None:
        raise SettingsError(
            f"{ENV_PREFIX}{name.upper()} is not set. Set it, or give --home a folder "
            "on which `liuzhuan up`, `demo` or `init` has run."
        )
    return value
