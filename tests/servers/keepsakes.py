"""One piece of data in each server, written and read back with the credentials in the settings."""

import io
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiomqtt
import asyncpg
from minio import Minio
from redis.asyncio import Redis
from temporalio.client import Client

EVERYTHING = dict.fromkeys(("postgres", "minio", "valkey", "mosquitto", "temporal"), "kept")


@asynccontextmanager
async def _clients(settings):
    mqtt = urlsplit(settings.mqtt_url.get_secret_value())
    database = await asyncpg.connect(settings.database_url.get_secret_value())
    s3 = Minio(
        endpoint=urlsplit(settings.s3_url).netloc,
        access_key=settings.s3_access_key,
        secret_key=settings.s3_secret_key.get_secret_value(),
        secure=False,
    )
    try:
        async with (
            Redis.from_url(settings.valkey_url.get_secret_value(), decode_responses=True) as valkey,
            aiomqtt.Client(mqtt.hostname, mqtt.port, username=mqtt.username, password=mqtt.password) as broker,
        ):
            yield database, s3, valkey, broker, await Client.connect(settings.temporal_address)
    finally:
        await database.close()


async def leave(settings):
    async with _clients(settings) as (database, s3, valkey, broker, temporal):
        await broker.publish("keepsake", "kept", qos=1, retain=True)
        await database.execute("CREATE TABLE keepsake AS SELECT 'kept' AS word")
        s3.make_bucket(bucket_name="keepsakes")
        s3.put_object(bucket_name="keepsakes", object_name="word", data=io.BytesIO(b"kept"), length=4)
        await valkey.set("keepsake", "kept")
        await temporal.start_workflow("kept", id="keepsake", task_queue="nobody-listens")


async def find(settings):
    async with _clients(settings) as (database, s3, valkey, broker, temporal):
        await broker.subscribe("keepsake", qos=1)
        # A retained message arrives before this one.
        await broker.publish("keepsake", "lost", qos=1)
        return {
            "postgres": await database.fetchval("SELECT word FROM keepsake"),
            "minio": s3.get_object(bucket_name="keepsakes", object_name="word").data.decode(),
            "valkey": await valkey.get("keepsake"),
            "mosquitto": (await anext(broker.messages)).payload.decode(),
            "temporal": (await temporal.get_workflow_handle("keepsake").describe()).workflow_type,
        }
