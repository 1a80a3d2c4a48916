import shutil
import signal
import socket
import ssl

import httpx
import psutil
import pytest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client

from cli.servers.home import Home
from cli.servers.stack import Stack
from config.settings import load_settings
from tests.servers import keepsakes
from tests.servers.certificates import write_certificate
from tests.servers.running import wait_until


def status_of(url, **options):
    return httpx.get(url, trust_env=False, follow_redirects=True, **options).status_code


@pytest.mark.slow
def test_up_serves_everything_refuses_a_second_up_and_stops_at_ctrl_c(launch, fresh):
    run = launch("up").until_running()
    base = f"http://127.0.0.1:{fresh.port}"

    for place in (f"{base}/console", f"{base}/h5", f"{base}/docs", f":{fresh.port + 2}/", str(fresh.home / "intake")):
        assert place in run.out
    assert status_of(f"{base}/readyz") == 200
    assert status_of(f"{load_settings(fresh.home).ocr_url}/healthz") == 200
    assert "Create the first administrator" in run.out
    assert status_of(run.out.split()[-1]) == 200

    second = launch("up", "--port", fresh.port + 10).refusal()
    assert f"already running on {fresh.home} (process {run.process.pid})" in second
    doctor = launch("doctor")
    assert doctor.exit_code() == 0, doctor.out
    assert doctor.out.count("  running\n") == 8

    run.process.send_signal(signal.SIGINT)
    assert run.exit_code() == 0
    assert len(run.started) >= 8
    assert run.left_behind() == []


@pytest.mark.parametrize(
    ("log", "number"),
    [("postgres", signal.SIGINT), ("postgres", signal.SIGHUP), ("api", signal.SIGTERM)],
)
def test_signals_during_start_up_leave_no_process(launch, fresh, log, number):
    run = launch("up").until(Home(fresh.home).log(log).exists)

    run.process.send_signal(number)
    run.process.send_signal(signal.SIGTERM)

    assert run.exit_code() == 0
    assert "Liuzhuan is running" not in run.err
    assert run.started
    assert run.left_behind() == []


@pytest.mark.slow
@pytest.mark.parametrize("everything", [False, True], ids=["up alone", "everything"])
async def test_up_after_kill_9_finds_all_data(launch, fresh, everything):
    first = launch("up").until_running()
    before = load_settings(fresh.home)
    await keepsakes.leave(before)

    first.process.kill()
    first.process.wait()
    if everything:
        first.clean_up()
        wait_until(lambda: not first.left_behind())
    second = launch("up").until_running()

    assert ("Stopped PostgreSQL, which an earlier run had left behind" in second.err) is not everything
    assert first.left_behind() == []
    assert load_settings(fresh.home).secret_key == before.secret_key
    assert await keepsakes.find(before) == keepsakes.EVERYTHING


@pytest.mark.slow
def test_up_serves_https_and_replaces_a_worker_that_dies_even_with_quiet_logs(launch, fresh, tmp_path):
    certificate, key = write_certificate(tmp_path, days=30)
    outside_ocr = f"http://127.0.0.1:{fresh.port + 10}"
    run = launch("up", tls_certificate=certificate, tls_key=key, log_level="ERROR", ocr_url=outside_ocr).until_running()

    trust = ssl.create_default_context(cafile=certificate)
    assert status_of(f"https://localhost:{fresh.port}/readyz", verify=trust) == 200
    assert not Home(fresh.home).log("ocr").exists()

    next(child for child in psutil.Process(run.process.pid).children() if child.cmdline()[-1] == "worker").kill()
    run.until_it_says("Worker is running again.")
    assert "Worker was ended by signal 9" in run.err
    assert "worker ready" in run.err


async def test_temporal_is_prepared_again_on_an_empty_store(fresh):
    with Stack(fresh, products=()) as stack:
        stack.kill("temporal")
        shutil.rmtree(stack.home.data("temporal"))
        stack.start("temporal")

        client = await Client.connect(stack.settings.temporal_address)
        request = DescribeNamespaceRequest(namespace=fresh.temporal_namespace)
        namespace = await client.workflow_service.describe_namespace(request)
        assert namespace.config.workflow_execution_retention_ttl.ToTimedelta().days > 1
        stack.kill("temporal")


def test_a_server_that_cannot_start_is_named_with_its_last_words(launch, fresh):
    store = Home(fresh.home).data("temporal")
    store.mkdir(parents=True)
    (store / "temporal.db").write_text("damaged " * 1000)

    run = launch("up")

    assert "Temporal exited with code" in run.refusal()
    assert "not a database" in run.err
    assert run.left_behind() == []
    assert (store / "temporal.db").read_text() == "damaged " * 1000


@pytest.mark.parametrize(("offset", "title"), [(0, "API"), (2, "Temporal UI"), (4, "PostgreSQL")])
def test_a_busy_port_is_named_with_its_holder(launch, fresh, offset, title):
    holder = psutil.Process()
    with socket.create_server(("127.0.0.1", fresh.port + offset)):
        message = launch("up").refusal()

    assert f"Port {fresh.port + offset} ({title}) is in use by {holder.name()} (process {holder.pid})" in message
    assert "--port" in message


def test_an_outside_server_that_does_not_answer_is_named_without_its_password(launch, fresh):
    message = launch("up", database_url=f"postgresql://ops:db-password@127.0.0.1:{fresh.port + 10}/x").refusal()

    assert "LIUZHUAN_DATABASE_URL cannot be used" in message
    assert "db-password" not in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"LIUZHUAN_SECRET_KEY=too-short-secret\n", "LIUZHUAN_SECRET_KEY"),
        ("\ufeffLIUZHUAN_LOG_LEVEL=loud\r\n".encode(), "LIUZHUAN_LOG_LEVEL"),
        (b"LIUZHUAN_S3_URL=http://127.0.0.1:1\n", "LIUZHUAN_S3_ACCESS_KEY"),
        ("# 设置\n".encode("gb18030"), "Save it as UTF-8"),
    ],
)
def test_bad_settings_get_one_line_that_names_the_cause(launch, fresh, text, cause):
    (fresh.home / "settings.env").write_bytes(text)

    (message,) = launch("up").refusal().splitlines()

    assert cause in message
    assert "too-short-secret" not in message


def test_a_home_that_is_a_file_is_refused(launch, fresh):
    (fresh.home / "file").touch()
    assert f"Cannot use {fresh.home}/file as the home" in launch("up", "--home", fresh.home / "file").refusal()


@pytest.mark.parametrize("part", ["api", "worker"])
def test_serve_without_servers_says_what_to_set(launch, part):
    assert "is not set" in launch("serve", part).refusal()
