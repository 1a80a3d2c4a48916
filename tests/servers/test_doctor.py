import shutil
import socket

import pytest

from cli.servers import checks
from tests.servers.certificates import write_certificate


def findings(settings, subject, **changes):
    found = checks.examine(settings.model_copy(update=changes))
    return [f"{finding.verdict} {finding.detail}" for finding in found if finding.subject == subject]


def test_a_new_machine_passes_with_advice_and_is_left_untouched(launch, fresh):
    run = launch("doctor", programs_dir=fresh.programs_dir / "unused")

    assert run.exit_code() == 0, run.out
    assert "Not installed yet: PostgreSQL, Temporal, MinIO, Valkey, Mosquitto" in run.out
    assert list(fresh.home.iterdir()) == []
    assert not (fresh.programs_dir / "unused").exists()


def test_each_failure_says_its_fix_and_the_exit_code_is_not_zero(launch, fresh):
    (fresh.home / "settings.env").write_text(
        f"LIUZHUAN_DATABSE_URL=x\nLIUZHUAN_VALKEY_URL=redis://127.0.0.1:{fresh.port + 10}\n"
    )
    with socket.create_server(("127.0.0.1", fresh.port + 4)):
        run = launch("doctor", ocr_models=fresh.home / "nowhere")
        assert run.exit_code() == 1

    misspelt, port, valkey, weights = (line for line in run.out.splitlines() if line.startswith("FAIL"))
    assert "did you mean LIUZHUAN_DATABASE_URL?" in misspelt
    assert f"Port {fresh.port + 4} (PostgreSQL)" in port
    assert "Check LIUZHUAN_VALKEY_URL" in valkey
    assert "liuzhuan models fetch" in weights


def test_running_servers_are_asked_and_a_stopped_one_fails(servers, fresh):
    given = fresh.model_copy(update={"home": servers.home.path})
    servers.stop("minio")
    found = {finding.subject: finding for finding in checks.examine(given)}
    servers.start("minio")

    assert [found[title].verdict for title in ("PostgreSQL", "Temporal", "Valkey", "Mosquitto")] == ["ok"] * 4
    assert [found[title].verdict for title in ("MinIO", "API", "Worker")] == ["FAIL"] * 3
    assert str(servers.home.log("minio")) in found["MinIO"].detail
    assert "ports" not in found


def test_a_nearly_full_disk_fails(fresh, monkeypatch):
    usage = shutil.disk_usage(fresh.home)._replace(free=300_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert findings(fresh, "home")[0].startswith("FAIL Only 0.3 GB")


def test_a_missing_system_library_gives_the_command(fresh, monkeypatch):
    monkeypatch.setitem(checks._OCR_LIBRARIES, "libabsent.so.1", "libabsent1")
    assert findings(fresh, "system libraries") == ["FAIL OCR cannot start. Run: sudo apt-get install libabsent1"]


@pytest.mark.parametrize(("days", "start"), [(90, "ok valid until"), (5, "warn"), (-1, "FAIL")])
def test_a_certificates_expiry_is_checked(fresh, tmp_path, days, start):
    certificate, key = write_certificate(tmp_path, days)
    assert findings(fresh, "certificate", tls_certificate=certificate, tls_key=key)[0].startswith(start)


def test_a_certificate_needs_its_own_key(fresh, tmp_path):
    certificate, _ = write_certificate(tmp_path, 90)
    _, other_key = write_certificate(tmp_path, 91)

    for pair in [(certificate, other_key), (certificate, None), (None, other_key), (tmp_path / "absent", other_key)]:
        (finding,) = findings(fresh, "certificate", tls_certificate=pair[0], tls_key=pair[1])
        assert finding.startswith("FAIL")
        assert "LIUZHUAN_TLS_KEY" in finding


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({}, "warn Links point at"),
        ({"public_url": "http://work.example"}, "FAIL http://work.example is not HTTPS"),
        ({"public_url": "https://work.example"}, "FAIL No certificate or trusted proxy"),
        ({"public_url": "https://work.example", "trusted_proxies": ["127.0.0.1"]}, "ok"),
    ],
)
def test_the_public_address_must_be_https(fresh, changes, start):
    assert findings(fresh, "public address", **changes)[0].startswith(start)
