"""The compose file's services as processes: two APIs and two workers, which reach Temporal through TLS and a key.

PostgreSQL and Temporal are the embedded ones. Everything else starts with the command that the file gives it.
"""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler
from itertools import count
from pathlib import Path

import httpx
import pytest
from pydantic import SecretStr

from cli.init import init as init_command
from cli.servers import programs
from cli.servers.addresses import SERVERS, port_of
from cli.servers.home import Home
from cli.servers.probes import problem_with
from cli.servers.stack import Stack
from config.settings import Settings, SettingsError, load_settings
from gateways import temporal
from ocr_service import weights
from sandbox.client import eventually
from sandbox.company import Company, Surroundings
from sandbox.demo.care.agency import Agency, hire_agency, register_household
from sandbox.demo.care.staff import hire_carer
from sandbox.demo.care.visits import make_order
from tests.production import temporal_front
from tests.production.compose import ROOT, Checkout, Container
from tests.servers.running import serving, wait_until
from tests.support import ocr_models
from tests.support.procurement import Office, actions_on, blank_page, task_about
from tests.support.stack import temporary_settings
from workers.prepare import prepare

TLS = {
    "LIUZHUAN_TEMPORAL_TLS_CA": "/etc/liuzhuan/authority.pem",
    "LIUZHUAN_TEMPORAL_TLS_SERVER_NAME": temporal_front.NAME,
    "LIUZHUAN_TEMPORAL_TLS_CERTIFICATE": "/etc/liuzhuan/client.pem",
    "LIUZHUAN_TEMPORAL_TLS_KEY": "/etc/liuzhuan/client.key",
    "LIUZHUAN_TEMPORAL_API_KEY": temporal_front.ADMIN_KEY,
}


class ModelHub(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return str(ocr_models.unpack().joinpath(*path.split("/")[-2:]))

    def log_message(self, *_):
        pass


@dataclass
class Site:
    folder: Path
    services: dict
    ports: dict
    programs: list
    undo: ExitStack
    front: subprocess.Popen | None = None
    first_init: str = ""
    numbers: count = field(default_factory=count)

    @property
    def settings(self):
        """What `init` left in the home for the other commands."""
        return load_settings(self.volume("home"))

    def volume(self, name):
        return self.folder / "volumes" / name

    def container(self, name, machine="volumes", **ports):
        folder = self.folder / f"{name}-{next(self.numbers)}"
        made = Container(self.services[name], folder, self.folder / machine, self.ports | ports, self.programs)
        self.undo.callback(made.kill)
        return made


@pytest.fixture(scope="module")
def site(stand_ins):
    """The servers are up, and `init` has run once."""
    with temporary_settings() as embedded, tempfile.TemporaryDirectory() as scratch, ExitStack() as undo:
        folder = Path(scratch)
        # Mosquitto does not run as root.
        folder.chmod(0o755)
        programs.install_missing(embedded, SERVERS)
        found_in = [programs.folder_of(embedded, name) / each for name in SERVERS for each in ("bin", "sbin")]
        # A stack's own eight ports come first, and the second API's is the last.
        ports = dict(zip(("temporal", "minio", "valkey", "mosquitto", "ocr", "api"), count(embedded.port + 8)))
        ports["postgres"] = port_of(embedded, "postgres")

        checkout = Checkout(folder / "checkout")
        checkout.make_env(f"http://127.0.0.1:{ports['api'] + 1}").check_returncode()
        checkout.set(
            **TLS,
            POSTGRES_PASSWORD=Home(embedded.home).credentials().postgres,
            LIUZHUAN_OCR_HUBS=undo.enter_context(serving(ModelHub)) + "/{repo}/{file}",
            LIUZHUAN_OCR_PROCESSES=1,
            LIUZHUAN_WECOM_URL=stand_ins.wecom_url,
            LIUZHUAN_INTAKE_SETTLE_SECONDS=1,
            LIUZHUAN_PASSWORD_HASH_MEGABYTES=1,
        )
        made = Site(folder, checkout.services(), ports, [Path(sys.executable).parent, *found_in], undo)

        servers = [made.container(name).start() for name in ("minio", "valkey", "mosquitto")]
        init = made.container("init")
        for server in servers:
            server.until_healthy()
        outside = ("s3_url", "s3_access_key", "s3_secret_key", "valkey_url", "mqtt_url")
        named = Settings(**{name: init.env[f"LIUZHUAN_{name.upper()}"] for name in outside})
        rest = embedded.model_copy(update={name: getattr(named, name) for name in outside})
        stack = undo.enter_context(Stack(rest, products=(), prepare=False))
        undo.callback(stack.kill, "temporal")
        assert made.container("postgres").is_healthy()

        certificates = init.mounts["/etc/liuzhuan"]
        temporal_front.write_certificates(certificates)
        init.start()
        # A real Temporal opens its port some time before it serves.
        wait_until(lambda: init.log)
        front = [temporal_front.__name__, certificates, str(ports["temporal"]), stack.settings.temporal_address]
        made.front = undo.enter_context(subprocess.Popen([sys.executable, "-m", *front], cwd=ROOT))
        undo.callback(made.front.kill)
        assert init.exit_code() == 0, init.log
        made.first_init = init.log
        yield made


@pytest.mark.slow
def test_init_waits_for_the_servers_and_makes_the_key_and_fetches_the_weights(site):
    assert "Waiting for Temporal." in site.first_init
    assert not weights.missing(site.volume("models"))
    assert site.settings.secret_key.get_secret_value() == Home(site.volume("home")).credentials().secret_key
    assert temporal_front.ADMIN_KEY not in site.first_init


@pytest.mark.slow
def test_init_on_another_machine_neither_makes_nor_takes_a_second_key_for_the_same_database(site):
    init = site.container("init", machine="further")

    assert init.start().exit_code() == 1

    assert "Set LIUZHUAN_SECRET_KEY" in init.log
    assert not Home(init.mounts["/var/lib/liuzhuan"]).credentials_file.exists()

    mistyped = site.container("init", machine="further")
    mistyped.env["LIUZHUAN_SECRET_KEY"] = site.settings.secret_key.get_secret_value()[:-1]
    assert mistyped.start().exit_code() == 1
    assert "not the one that this database was set up with" in mistyped.log


@pytest.mark.slow
async def test_temporal_is_not_reached_unless_both_sides_prove_who_they_are(site):
    right = site.settings
    mistakes = {
        "UnknownIssuer": {"temporal_tls_ca": right.temporal_tls_ca.with_name("stranger.pem")},
        "NotValidForName": {"temporal_tls_server_name": "other.test"},
        "Failed client connect": {"temporal_tls_certificate": None, "temporal_tls_key": None},
        "Request unauthorized": {"temporal_api_key": SecretStr("mistyped")},
    }

    assert await problem_with("temporal", right) is None
    for cause, mistake in mistakes.items():
        assert cause in await problem_with("temporal", right.model_copy(update=mistake))


@pytest.mark.slow
async def test_without_an_administrators_rights_in_temporal_init_says_what_to_ask_for(site):
    writer = site.settings.model_copy(update={"temporal_api_key": SecretStr(temporal_front.WRITER_KEY)})

    await prepare(writer)
    with pytest.raises(SettingsError, match="neither create nor open the namespace absent"):
        await prepare(writer.model_copy(update={"temporal_namespace": "absent"}))
    with pytest.raises(SettingsError, match=", ".join(key.name for key in temporal.SEARCH_ATTRIBUTES)):
        await prepare(writer.model_copy(update={"temporal_namespace": "default"}))


class Balancer(httpx.AsyncHTTPTransport):
    """Takes the two APIs in turn, and tries the second when the first does not answer."""

    def __init__(self, first_port):
        super().__init__()
        self._first_port = first_port
        self._turns = count()
        # Called once the first API has finished a visit. That answer is then lost.
        self.crash = None

    async def handle_async_request(self, request):
        await request.aread()
        fatal = self.crash and request.url.path.endswith("/finish")
        if fatal or next(self._turns) % 2:
            try:
                response = await self._send(request, self._first_port)
            except httpx.TransportError:
                pass
            else:
                if not (fatal and self.crash):
                    return response
                assert response.status_code == 200
                crash, self.crash = self.crash, None
                crash()
        return await self._send(request, self._first_port + 1)

    async def _send(self, request, port):
        request.url = request.url.copy_with(port=port)
        response = await super().handle_async_request(request)
        await response.aread()
        return response


async def last_worker_of(company, workflow_id):
    """The id of the process that last ran the workflow, and so has it in its cache."""
    if await company.workflow_status(workflow_id):
        history = await company.around.temporal.get_workflow_handle(workflow_id).fetch_history()
        identities = [event.workflow_task_completed_event_attributes.identity for event in history.events]
        return next((int(each.partition("@")[0]) for each in reversed(identities) if each), None)
    return None


def forget_the_last_pulse(worker):
    """In place of waiting until it is old."""
    os.utime(worker.env["LIUZHUAN_WORKER_PULSE_FILE"], (0, 0))


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.slow
async def test_two_apis_and_two_workers_share_the_work_and_one_of_each_may_die(site, stand_ins):
    apis = [site.container("api", api=site.ports["api"] + n).start() for n in range(2)]
    workers = [site.container("worker").start() for _ in range(site.services["worker"]["deploy"]["replicas"])]
    ocr = site.container("ocr").start()
    for container in (*apis, *workers, ocr):
        await asyncio.to_thread(container.until_healthy)
    settings, balancer = site.settings, Balancer(site.ports["api"])

    async with httpx.AsyncClient(base_url=settings.base_url, transport=balancer, timeout=60) as http:
        around = Surroundings(http, await temporal.connect(settings), site.volume("intake"), stand_ins.url)
        [link] = re.findall(rf"{settings.base_url}/links/setup/\S+", site.first_init)
        company = await Company.found(around, link, "试验单位", "machines", "planted-Passw0rd")
        office, agency = await Office.open(company), await hire_agency(company)

        # Both workers watch the one intake volume.
        await eventually(lambda: asyncio.to_thread(company.intake_folder.is_dir), "the intake folder")
        (company.intake_folder / "20260105_供应商_计划员_批次合同.jpg").write_bytes(blank_page())
        visits = []
        for n in range(4):
            team = Agency(agency.dispatcher, await hire_carer(company, f"carer{n}"))
            visits.append(await make_order(team, await register_household(team, f"老人{n}", f"1380000000{n}")))
        await visits[0].drive_to("ORDER_IN_SERVICE")

        async def jobs():
            return (await office.planner.get("/api/jobs"))["items"]

        [job] = await eventually(jobs, "the scan to be taken in")
        await task_about(office.planner, job["id"])
        assert '"contract read"' in ocr.log

        doomed = await eventually(lambda: last_worker_of(company, visits[0].workflow_id))
        dying, surviving = sorted(workers, key=lambda worker: worker.pid != doomed)
        assert dying.pid == doomed
        balancer.crash = lambda: (apis[0].kill(), dying.kill())
        await asyncio.gather(*(visit.drive_to("ACCEPTED") for visit in visits))

        for visit in visits:
            await company.until_completed(visit.workflow_id)
            assert await last_worker_of(company, visit.workflow_id) == surviving.pid
            assert (await actions_on(company, visit.id)).count("finish") == 1
        assert [each["id"] for each in await jobs()] == [job["id"]]
    assert [api.is_healthy() for api in apis] == [False, True]

    # As at every later `docker compose up`.
    again = site.container("init").start()
    assert await asyncio.to_thread(again.exit_code) == 0
    assert "/links/setup/" not in again.log
    assert site.settings.secret_key == settings.secret_key

    for worker in workers:
        forget_the_last_pulse(worker)
    await asyncio.to_thread(surviving.until_healthy)
    assert not dying.is_healthy()

    # Without Temporal a worker is of no use, but an API still takes work.
    with paused(site.front):
        earlier = len(surviving.log)
        await asyncio.to_thread(wait_until, lambda: "the worker is not healthy" in surviving.log[earlier:])
        forget_the_last_pulse(surviving)
        assert (surviving.is_healthy(), apis[1].is_healthy()) == (False, True)
    await asyncio.to_thread(surviving.until_healthy)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"certificate": "client.pem"}, "Set both LIUZHUAN_TEMPORAL_TLS_CERTIFICATE and"),
        ({"certificate": "client.pem", "key": "server.key"}, "its own unencrypted key"),
        ({"ca": "absent.pem"}, "absent.pem: No such file"),
        ({"ca": "client.key"}, "Point LIUZHUAN_TEMPORAL_TLS_CA at a PEM certificate"),
    ],
)
def test_unusable_files_for_temporals_tls_are_named(tmp_path, files, cause):
    temporal_front.write_certificates(tmp_path)
    with pytest.raises(SettingsError, match=cause):
        temporal.tls_of(Settings(**{f"temporal_tls_{name}": tmp_path / file for name, file in files.items()}))


def test_an_api_key_alone_turns_tls_on():
    assert temporal.tls_of(Settings()) is None
    assert temporal.tls_of(Settings(temporal_api_key="key")) is not None


def test_init_starts_no_server_in_place_of_one_that_is_not_named(tmp_path):
    (tmp_path / "settings.env").write_text("LIUZHUAN_VALKEY_URL=redis://127.0.0.1:1")
    with pytest.raises(SettingsError, match="LIUZHUAN_S3_URL, LIUZHUAN_MQTT_URL, or run `liuzhuan up`"):
        init_command(tmp_path)


def test_a_key_for_temporal_without_its_address_is_refused():
    with (
        temporary_settings(temporal_api_key="key") as settings,
        pytest.raises(SettingsError, match="LIUZHUAN_TEMPORAL_API_KEY needs LIUZHUAN_TEMPORAL_ADDRESS"),
        Stack(settings),
    ):
        pass
