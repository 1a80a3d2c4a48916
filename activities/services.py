"""The one place where the database and the gateways are built."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

import httpx
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

# Every process that hands out work must know each line's diary: see `pool.diary_of`.
import domain.care.visits.choosing
import domain.repair.dispatching.choosing  # noqa: F401
from config.settings import Settings, required
from config.tracing import Traces
from domain.core.actor import Actor, Origin
from domain.core.database import Database
from domain.core.signing import Signer
from domain.core.transaction import Tx
from domain.core.workflows import Progress, Ref
from domain.people.identity import Passwords
from domain.tasks.queries import waiting_in, with_tasks
from gateways.amap import Amap
from gateways.mqtt import Mqtt
from gateways.ocr import Ocr
from gateways.routing import Routing
from gateways.schedules import Schedules
from gateways.sms import Sms
from gateways.store import Store
from gateways.wechat import WeChat
from gateways.wechatpay import WeChatPay
from gateways.wecom import WeCom
from gateways.wecom_robots import Robots
from gateways.yingdao import Yingdao


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    # For calls for help, which must not queue behind other requests for a connection.
    reserve: Database
    signer: Signer
    passwords: Passwords
    store: Store
    valkey: Redis
    mqtt: Mqtt
    schedules: Schedules
    wecom: WeCom
    robots: Robots
    sms: Sms
    wechat: WeChat
    wechatpay: WeChatPay
    yingdao: Yingdao
    amap: Amap
    routing: Routing
    ocr: Ocr
    traces: Traces


@asynccontextmanager
async def open_services(settings: Settings) -> AsyncIterator[Services]:
    """Nothing connects until it is used, so this works even while a server is down."""
    database_url = required(settings.database_url, "database_url").get_secret_value()
    database, reserve = Database(database_url), Database(database_url, connections=12)
    valkey = Redis.from_url(
        required(settings.valkey_url, "valkey_url").get_secret_value(),
        socket_timeout=1,
        socket_connect_timeout=1,
        retry=Retry(NoBackoff(), 1),
    )
    traces = Traces(settings)
    async with aclosing(traces), aclosing(database), aclosing(reserve), aclosing(valkey), httpx.AsyncClient() as http:
        yield Services(
            settings=settings,
            database=database,
            reserve=reserve,
            signer=Signer(required(settings.secret_key, "secret_key").get_secret_value()),
            passwords=Passwords(settings.password_hash_megabytes),
            store=Store(
                required(settings.s3_url, "s3_url"),
                required(settings.s3_access_key, "s3_access_key"),
                required(settings.s3_secret_key, "s3_secret_key").get_secret_value(),
                settings.s3_bucket,
            ),
            valkey=valkey,
            mqtt=Mqtt(required(settings.mqtt_url, "mqtt_url").get_secret_value()),
            schedules=Schedules(settings),
            wecom=WeCom(http, settings.wecom_url, valkey),
            robots=Robots(http, settings.wecom_url, valkey),
            sms=Sms(http, settings.sms_url),
            wechat=WeChat(http, settings.wechat_url, settings.wechat_sign_in_url),
            wechatpay=WeChatPay(http, settings.wechatpay_url),
            yingdao=Yingdao(http, settings.yingdao_url),
            amap=Amap(http, settings.amap_url),
            routing=Routing(http, settings.routing_url, settings.routing_profile, settings.routing_table_size),
            ocr=Ocr(http, required(settings.ocr_url, "ocr_url")),
            traces=traces,
        )


class Activities:
    """The base of each subject's activities. They act as the system, within the tenant that the workflow names."""

    def __init__(self, services: Services) -> None:
        self.services = services

    def begin(self, ref: Ref, *, snapshot: bool = False) -> AbstractAsyncContextManager[Tx]:
        origin = Origin(ref.request_id) if ref.request_id else Origin()
        return self.services.database.begin(Actor.system(ref.tenant_id), origin, snapshot=snapshot)

    async def act(self, ref: Ref, action: Callable[[Tx, UUID], Awaitable[object]]) -> None:
        """Run one action on the record. What it returns stays out of the workflow's history."""
        async with self.begin(ref) as tx:
            await action(tx, ref.record_id)

    async def read(self, ref: Ref, progress: Callable[[Tx, UUID], Awaitable[Progress]]) -> Progress:
        async with self.begin(ref, snapshot=True) as tx:
            return with_tasks(await progress(tx, ref.record_id), await waiting_in(tx, ref.record_id))
