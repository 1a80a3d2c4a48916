"""What `restore` refuses before it starts any server, and the rules of the time after one."""

import hashlib
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cli.backups.folder import DUMP, INDEX, KEY, MANIFEST, SUMMED, SUMS, Backup, Entry, Manifest, sum_line
from cli.backups.restoring import restore_into
from cli.servers.messages import StackError
from domain.core.restores import WARY_FOR, Restore

NOON = datetime(2026, 1, 5, 4, tzinfo=UTC)
SCAN = Entry(key="tenant/20260105/scan", sha256=hashlib.sha256(b"scan").hexdigest(), content_type="image/jpeg")


def write_backup(folder, revision="0003"):
    SCAN.path_in(folder).parent.mkdir(parents=True)
    SCAN.path_in(folder).write_bytes(b"scan")
    manifest = Manifest(taken_at=NOON, revision=revision, files=1, lost_files=[])
    contents = {MANIFEST: manifest.model_dump_json(), INDEX: SCAN.model_dump_json(), DUMP: "dump", KEY: "k" * 64}
    for name in SUMMED:
        (folder / name).write_text(contents.get(name, "LIUZHUAN_LOG_LEVEL=INFO"))
    (folder / SUMS).write_text("".join(f"{sum_line(folder, name)}\n" for name in SUMMED))
    return folder


@pytest.fixture
def folder(tmp_path):
    return write_backup(tmp_path / "backup")


def test_a_backup_with_any_part_cut_short_or_missing_is_refused_by_name(folder):
    parts = [path for path in folder.rglob("*") if path.is_file()]
    assert len(parts) == 7
    for part in parts:
        content = part.read_bytes()
        for damage in (lambda path: path.write_bytes(path.read_bytes()[:-2]), lambda path: path.unlink()):
            damage(part)
            with pytest.raises(StackError, match=part.name):
                Backup.checked(folder)
        part.write_bytes(content)
    assert list(Backup.checked(folder).entries()) == [SCAN]


def test_checksums_that_were_saved_again_are_read_and_an_edited_settings_file_is_explained(folder):
    sums = (folder / SUMS).read_text()
    (folder / SUMS).write_text(sums.replace("  ", " *").replace("\n", " \r\n"), "utf-8-sig")
    assert Backup.checked(folder).manifest.files == 1

    (folder / "settings.env").write_text("LIUZHUAN_PORT=8700")
    with pytest.raises(StackError, match="belong in the new home"):
        Backup.checked(folder)


def test_a_backup_of_a_later_version_is_refused(tmp_path):
    with pytest.raises(StackError, match="later version"):
        Backup.checked(write_backup(tmp_path, revision="9999"))


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [("credentials.json", "{}", "not empty"), ("settings.env", f"LIUZHUAN_SECRET_KEY={'x' * 64}", "backup's key")],
)
def test_a_home_that_cannot_take_it_is_left_as_it_was(folder, tmp_path, name, content, complaint):
    home = tmp_path / "home"
    home.mkdir()
    (home / name).write_text(content)

    with pytest.raises(StackError, match=complaint):
        restore_into(home, None, Backup.checked(folder))

    assert {path.name: path.read_text() for path in home.iterdir()} == {name: content}


def test_work_is_looked_for_first_while_held_and_on_records_made_soon_after_the_release():
    held = Restore(backup_at=NOON - timedelta(hours=9), restored_at=NOON)
    released = held.model_copy(update={"released_at": NOON})

    assert (held.holds, released.holds) == (True, False)
    assert held.may_repeat(NOON + 2 * WARY_FOR)
    assert [released.may_repeat(NOON + share * WARY_FOR) for share in (-9, 0.9, 1)] == [True, True, False]


def test_each_restore_of_a_day_skips_more_of_that_days_numbers():
    zone, day = ZoneInfo("Asia/Shanghai"), date(2026, 1, 5)
    first, second = (Restore(backup_at=NOON, restored_at=NOON + timedelta(minutes=later)) for later in (0, 10))

    assert [each.numbers_skipped(day, zone) for each in (first, second)] == [721_000, 731_000]
    assert first.numbers_skipped(day + timedelta(days=1), zone) == 0
