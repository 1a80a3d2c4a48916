import hashlib
import io
import json
import os
import signal
import stat
import tarfile
import tempfile
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from rattler import Subdir

from cli.servers import catalogue, programs
from cli.servers.messages import StackError
from tests.servers.running import PATIENCE, serving

ROOT = Path(__file__).parents[2]


def conda_package(name, depends=()):
    """A real package with one program in it, and its entry in the channel's index."""
    index = {"name": name, "version": "9.0", "build": "0", "build_number": 0, "subdir": str(Subdir.current())}
    index["depends"] = list(depends)
    files = {"info/index.json": json.dumps(index), "info/files": f"bin/{name}\n", f"bin/{name}": f"I am {name}"}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    body = buffer.getvalue()
    return body, index | {"size": len(body), "sha256": hashlib.sha256(body).hexdigest()}


class Mirror:
    def __init__(self):
        self.files, self.index, self.asked = {}, {}, []
        self.open = threading.Event()
        self.open.set()

    def add(self, name, depends=()):
        file = f"{name}-9.0-0.tar.bz2"
        self.files[file], self.index[file] = conda_package(name, depends)
        self.files["repodata.json"] = json.dumps({"packages": self.index}).encode()
        return self.index[file] | {"file": file}


@pytest.fixture
def mirror():
    mirror = Mirror()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.rsplit("/", 1)[1]
            body = b"{}" if self.path.endswith("noarch/repodata.json") else mirror.files.get(name)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            return body or b""

        def do_GET(self):
            mirror.asked.append(self.path.rsplit("/", 1)[1])
            mirror.open.wait(PATIENCE)
            self.wfile.write(self.do_HEAD())

    with serving(Handler) as address:
        mirror.url = f"{address}/conda-forge"
        yield mirror
        mirror.open.set()


@pytest.fixture
def empty_programs():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder, "programs")


@pytest.fixture
def settings(fresh, mirror, empty_programs):
    return fresh.model_copy(update={"programs_dir": empty_programs, "conda_channel": mirror.url})


@pytest.fixture
def lock(mirror, monkeypatch):
    pins = {"valkey": [mirror.add("valkey-server"), mirror.add("openssl")], "mosquitto": [mirror.add("mosquitto")]}
    monkeypatch.setattr(catalogue, "locked", pins.get)
    return pins


def installed(settings, server):
    assert programs.is_installed(settings, server)
    return sorted(program.read_text() for program in (programs.folder_of(settings, server) / "bin").iterdir())


def test_only_the_locked_files_of_the_wanted_server_are_fetched_and_only_once(settings, mirror, lock, capsys):
    programs.install_missing(settings, ["valkey"])
    programs.install_missing(settings.model_copy(update={"home": Path("another")}), ["valkey"])

    assert installed(settings, "valkey") == ["I am openssl", "I am valkey-server"]
    assert sorted(mirror.asked) == ["openssl-9.0-0.tar.bz2", "valkey-server-9.0-0.tar.bz2"]
    size = sum(pin["size"] for pin in lock["valkey"])
    assert f"{size}/{size} bytes" in capsys.readouterr().err


def test_a_platform_without_a_lock_is_solved(settings, mirror, monkeypatch, tmp_path):
    mirror.add("valkey-server", depends=["openssl"])
    mirror.add("openssl")
    monkeypatch.setattr(catalogue, "locked", {}.get)

    programs.install_missing(settings, ["valkey"])

    assert installed(settings, "valkey") == ["I am openssl", "I am valkey-server"]


def test_a_file_that_differs_from_the_lock_is_refused(settings, mirror, lock):
    mirror.files["mosquitto-9.0-0.tar.bz2"], _ = conda_package("something-else")

    with pytest.raises(StackError, match=r"(?s)Could not install Mosquitto.*hash"):
        programs.install_missing(settings, ["mosquitto"])
    assert not programs.is_installed(settings, "mosquitto")


def test_an_interrupted_installation_keeps_its_downloads(settings, mirror, lock):
    programs.install_missing(settings, ["valkey"])
    folder = programs.folder_of(settings, "valkey")
    (folder / ".installed").unlink()
    (folder / "bin/openssl").unlink()
    mirror.asked.clear()

    programs.install_missing(settings, ["valkey", "mosquitto"])

    assert installed(settings, "valkey") == ["I am openssl", "I am valkey-server"]
    assert mirror.asked == ["mosquitto-9.0-0.tar.bz2"]


def test_installations_at_the_same_time_fetch_each_file_once(settings, mirror, lock):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(programs.install_missing, [settings] * 3, [["valkey", "mosquitto"]] * 3))

    assert installed(settings, "valkey") == ["I am openssl", "I am valkey-server"]
    assert len(mirror.asked) == 3


def test_programs_are_readable_by_all_whatever_the_umask(settings, lock):
    before = os.umask(0o077)
    try:
        programs.install_missing(settings, ["valkey"])
    finally:
        os.umask(before)

    folder = programs.folder_of(settings, "valkey")
    assert all(path.stat().st_mode & stat.S_IROTH for path in (folder.parent, folder, *folder.glob("bin/*")))


def test_a_failed_download_names_the_cause_and_hides_the_mirrors_password(launch, mirror, empty_programs):
    channel = mirror.url.replace("://", "://ops:mirror-password@")

    message = launch("up", conda_channel=channel, programs_dir=empty_programs).refusal()

    assert "Could not install PostgreSQL" in message
    assert "404" in message
    assert "LIUZHUAN_CONDA_CHANNEL" in message
    assert "mirror-password" not in message


def test_ctrl_c_ends_a_download_that_hangs(launch, mirror, empty_programs):
    mirror.open.clear()
    run = launch("up", conda_channel=mirror.url, programs_dir=empty_programs).until(lambda: mirror.asked)

    run.process.send_signal(signal.SIGINT)

    assert run.exit_code() == 0
    assert not list(empty_programs.glob("*/.installed"))


def test_the_locks_pin_everything_and_name_no_address():
    servers = (ROOT / "cli/servers/programs.lock.json").read_text()
    constraints = (ROOT / "constraints.txt").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    assert "://" not in servers + constraints
    assert all(platform.keys() == catalogue.SPECS.keys() for platform in json.loads(servers).values())
    for requirement in project["dependencies"] + project["optional-dependencies"]["dev"]:
        name, version = requirement.split("==")
        assert f"{name.split('[')[0]}=={version}" in constraints.split(), "Run `make lock`."
