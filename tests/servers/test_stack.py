import ipaddress
import json
import os
import shutil
import signal
import socket
import stat
import subprocess

import asyncpg
import httpx
import psutil
import pytest
from pydantic import SecretStr
from temporalio.client import Client
from temporalio.service import RPCError

from cli.servers import process
from cli.servers.addresses import REPLACED_BY, SERVERS, TITLES, port_of
from cli.servers.home import Home
from cli.servers.messages import StackError
from cli.servers.probes import problem_with
from cli.servers.stack import Stack
from config.settings import load_settings
from tests.servers import keepsakes
from tests.servers.running import wait_until


def only(name, settings, servers, **overrides):
    """A stack that runs one server of its own, and borrows the rest."""
    fields = ("database_url", "temporal_address", "valkey_url", "mqtt_url", "s3_url", "s3_access_key", "s3_secret_key")
    borrowed = {field: getattr(servers.settings, field) for field in fields if field != REPLACED_BY.get(name)}
    return Stack(settings.model_copy(update=borrowed | overrides), products=(), prepare=False)


def test_every_server_listens_on_loopback_only(servers):
    for name in SERVERS:
        sockets = [each for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
        mine = [each for each in sockets if each.laddr.port == port_of(servers.settings, name)]
        mine += [each for each in sockets if each.pid == servers.pid(name)]
        assert mine
        assert all(ipaddress.ip_address(each.laddr.ip).is_loopback for each in mine)


def test_the_temporal_ui_is_at_its_published_address(servers):
    namespaces = httpx.get(f"{servers.settings.temporal_ui_url}/api/v1/namespaces", trust_env=False)
    assert namespaces.json()["namespaces"]


@pytest.mark.parametrize(
    ("name", "field"),
    [("postgres", "database_url"), ("minio", "s3_secret_key"), ("valkey", "valkey_url"), ("mosquitto", "mqtt_url")],
)
async def test_a_server_takes_its_own_password_and_no_other(servers, name, field):
    password = getattr(servers.home.credentials(), name)
    wrong = SecretStr(getattr(servers.settings, field).get_secret_value().replace(password, "mistyped-password"))

    assert await problem_with(name, servers.settings) is None
    refusal = await problem_with(name, servers.settings.model_copy(update={field: wrong}))
    assert refusal
    assert "mistyped-password" not in refusal


def test_secrets_are_in_private_files_and_on_no_command_line_or_log(servers):
    home = servers.home.path
    visible = [" ".join(psutil.Process(servers.pid(name)).cmdline()) for name in SERVERS]
    visible += [servers.home.log(name).read_text() for name in SERVERS]

    for secret in json.loads((home / "credentials.json").read_text()).values():
        assert secret in (home / "runtime.env").read_text()
        assert secret not in "".join(visible)
    for name in ("credentials.json", "runtime.env", "data", "logs"):
        assert stat.S_IMODE((home / name).stat().st_mode) & 0o077 == 0


def test_other_commands_read_what_was_resolved(servers):
    assert dict(load_settings(servers.home.path)) == dict(servers.settings)


@pytest.mark.parametrize("password", ["it's", r"back\slash\n", "${HOME}", 'a "b" #c', "密码"])
def test_published_settings_keep_every_character(fresh, password):
    Home(fresh.home).publish(fresh.model_copy(update={"s3_secret_key": SecretStr(password)}), [])
    assert load_settings(fresh.home).s3_secret_key.get_secret_value() == password


async def test_killed_servers_stay_down_then_start_with_their_data(servers, reports):
    await keepsakes.leave(servers.settings)
    reports.clear()

    servers.kill(*SERVERS)
    for name in SERVERS:
        assert servers.pid(name) is None
        socket.create_server(("127.0.0.1", port_of(servers.settings, name))).close()
    servers.start(*SERVERS)

    assert await keepsakes.find(servers.settings) == keepsakes.EVERYTHING
    assert reports == []


@pytest.mark.parametrize("name", SERVERS)
async def test_a_server_that_dies_is_reported_and_started_again(servers, reports, name):
    reports.clear()
    os.kill(servers.pid(name), signal.SIGKILL)

    wait_until(lambda: f"{TITLES[name]} is running again." in reports)

    assert reports[0].startswith(f"{TITLES[name]} was ended by signal 9")
    assert str(servers.home.log(name)) in reports[0]
    assert await problem_with(name, servers.settings) is None


def test_restarting_goes_on_until_the_cause_is_mended(servers, reports):
    aof = servers.home.data("valkey") / "appendonlydir/appendonly.aof.manifest"
    intact = aof.read_text()
    aof.write_text("damaged\n")
    reports.clear()
    os.kill(servers.pid("valkey"), signal.SIGKILL)

    wait_until(lambda: len(reports) > 1)
    aof.write_text(intact)
    wait_until(lambda: "Valkey is running again." in reports)

    assert "Valkey exited with code 1 while starting" in reports[1]
    assert "Invalid AOF manifest" in reports[1]


async def test_temporal_starts_empty_once_its_store_is_deleted(servers):
    client = await Client.connect(servers.settings.temporal_address)
    await client.start_workflow("Any", id="forgotten", task_queue="nobody-listens")

    servers.kill("temporal")
    shutil.rmtree(servers.home.data("temporal"))
    servers.start("temporal")

    client = await Client.connect(servers.settings.temporal_address)
    with pytest.raises(RPCError, match="not found"):
        await client.get_workflow_handle("forgotten").describe()


async def test_a_first_start_that_was_cut_short_is_done_again(fresh, servers):
    home = Home(fresh.home)
    home.data("temporal").mkdir(parents=True)
    (home.data("temporal") / "unfinished").touch()
    (home.data("temporal") / "temporal.db").touch()
    (home.data("postgres.new") / "base").mkdir(parents=True)

    for name in ("temporal", "postgres"):
        with only(name, fresh, servers) as stack:
            assert await problem_with(name, stack.settings) is None


def test_postgres_starts_when_a_stranger_has_its_old_process_id(servers):
    lock = servers.home.data("postgres") / "postmaster.pid"
    servers.kill("postgres")
    # PostgreSQL only minds a process of its own user.
    with subprocess.Popen(["sleep", "300"], user=lock.stat().st_uid) as stranger:
        try:
            lock.write_text(f"{stranger.pid}\n" + lock.read_text().split("\n", 1)[1])
            servers.start("postgres")
            assert stranger.poll() is None
        finally:
            stranger.kill()
    assert lock.read_text().split()[0] == str(servers.pid("postgres"))


def test_a_copied_home_leaves_the_original_running(fresh, servers):
    shutil.copytree(servers.home.run, fresh.home / "run")
    before = [psutil.Process(servers.pid(name)) for name in SERVERS]

    with only(None, fresh, servers):
        assert all(map(process.is_alive, before))


async def test_the_database_log_does_not_quote_rows(servers):
    connection = await asyncpg.connect(servers.settings.database_url.get_secret_value())
    await connection.execute("CREATE TEMPORARY TABLE people (phone text PRIMARY KEY)")
    with pytest.raises(asyncpg.UniqueViolationError):
        await connection.execute("INSERT INTO people VALUES ('13900001111'), ('13900001111')")
    await connection.close()

    log = servers.home.log("postgres").read_text()
    assert "people_pkey" in log
    assert "13900001111" not in log


def test_a_large_log_is_rotated_and_five_old_ones_are_kept(servers):
    log = servers.home.log("valkey")
    for age in range(1, 6):
        log.with_suffix(f".log.{age}").write_text(f"was {age}")

    os.truncate(log, process.LOG_BYTES)
    wait_until(lambda: log.stat().st_size < process.LOG_BYTES)
    servers.stop("valkey")
    servers.start("valkey")

    assert log.with_suffix(".log.1").stat().st_size >= process.LOG_BYTES
    assert log.with_suffix(".log.5").read_text() == "was 4"
    assert len(list(log.parent.glob("valkey.log*"))) == 6
    assert "ready to exit" in log.read_text()
    assert "\0" not in log.read_text()


def test_named_servers_are_neither_installed_nor_started(fresh, servers):
    with only(None, fresh, servers, programs_dir=fresh.home / "programs") as stack:
        assert [stack.pid(name) for name in SERVERS] == [None] * 5
        assert load_settings(fresh.home).database_url == servers.settings.database_url
        assert stack.settings.secret_key != servers.settings.secret_key
        with pytest.raises(StackError, match="not postgres"):
            stack.start("postgres")
    assert not (fresh.home / "programs").exists()
    assert list((fresh.home / "data").iterdir()) == []


def test_lost_credentials_are_not_silently_replaced(fresh):
    Home(fresh.home).data("postgres").mkdir(parents=True)
    with pytest.raises(StackError, match=r"credentials\.json is missing"), Stack(fresh):
        pass


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root runs PostgreSQL as another user.")
async def test_root_can_use_a_private_home_and_it_stays_private(fresh, servers):
    fresh.home.chmod(0o700)
    with only("postgres", fresh, servers, home=fresh.home / "流转 home") as stack:
        assert psutil.Process(stack.pid("postgres")).uids().effective != 0
        assert await problem_with("postgres", stack.settings) is None
    assert stat.S_IMODE(fresh.home.stat().st_mode) == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root runs PostgreSQL as another user.")
def test_root_is_told_which_folder_hides_the_programs(fresh):
    with pytest.raises(StackError) as refusal, Stack(fresh.model_copy(update={"programs_dir": fresh.home / "a/b"})):
        pass
    assert f"cannot enter {fresh.home} " in str(refusal.value)
    assert "LIUZHUAN_PROGRAMS_DIR" in str(refusal.value)
