import sqlite3
import time

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app.cli import main
from tsad_core.service import Config, machine, overview

NEW = with_offset(plant(900, 1, "2025-02-01"), "level", slice(500, 540), 9)


def test_a_finding_is_told_when_it_opens_and_ends_whatever_the_restarts(site, hook, monitor):
    for rows in (NEW[:510], NEW[490:520], NEW[520:]):
        site.write(rows)
        assert site.once()
    (event,) = (one for one in site.findings() if one.type == "event")
    assert (event.id, event.open) == (monitor.score(NEW).events["id"].item(), False)
    opened, ended = (one for one in hook.taken if "Alarm" in one["title"])
    assert (opened["title"], ended["title"]) == ("pump: Alarm", "pump: Alarm ended")
    assert "level read high" in opened["message"] and f"/live?finding={event.number}" in opened["message"]


def test_a_message_waits_until_its_recipient_takes_it_and_holds_up_no_other(site, hook, mail):
    site.configure(["pump"], mail.url, hook.url)
    site.write(NEW[:520])
    mail.answer = "451 Try later"
    assert not site.once() and not site.once()
    assert (len(hook.taken), len(mail.taken), site.overview.unsent()[0]) == (1, 0, 1)
    mail.answer = "250 OK"
    assert site.once() and site.once()
    (message,) = mail.taken
    assert len(hook.taken) == 1 and message["Subject"] == "pump: Alarm"
    (chart,) = (part for part in message.walk() if part.get_filename())
    assert chart.get_content().startswith(b"\x89PNG")


def test_users_text_stays_text_in_a_mail(site, mail):
    site.configure([name := "<b>Öl & pump"], mail.url)
    site.write(NEW[:520], name)
    site.once()
    body = mail.taken[0].get_body(["html", "plain"])
    assert body.get_content_type() == "text/plain" and body.get_content().startswith(name)


def test_a_flood_becomes_one_summary(site, hook):
    site.configure(names := [f"pump {number}" for number in range(14)], hook.url)
    for name in names:
        site.write(NEW[480:520], name)
    site.once()
    assert hook.titles == ["14 machines: 14 changes"]
    assert all(f"{name}: Alarm" in hook.taken[0]["message"] for name in names)


def test_a_broken_machine_is_told_once_and_stops_no_other(site, hook):
    site.configure(["fan", "pump"], hook.url)
    site.write(NEW[:520])
    assert not site.once() and not site.once()
    site.write(NEW[:100], "fan")
    assert site.once()
    assert hook.titles == ["fan: Not monitored", "pump: Alarm", "fan: Monitored again"]


def test_a_full_disk_loses_and_repeats_nothing(site, hook, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    service = site.service()
    site.write(NEW[:400])
    service.run_once()
    site.write(NEW[400:])
    with monkeypatch.context() as patched:
        patched.setattr(machine, "pack", full)
        assert not service.run_once()
    assert service.run_once()
    assert hook.titles == ["pump: Not monitored", "pump: Monitored again", "pump: Alarm", "pump: Alarm ended"]
    assert site.overview.store.query("SELECT count(*) FROM rows")[0][0] == len(NEW)


@pytest.mark.parametrize("how", ["retuned", "retrained", "retrained to accept it"])
def test_a_new_model_is_picked_up_and_the_open_finding_goes_on(site, hook, monitor, how):
    service = site.service()
    site.write(NEW[:520])
    service.run_once()
    new = monitor if how == "retuned" else tsad.fit(plant(3000, 7), "pca")
    new.tuned(threshold=1e9 if "accept" in how else 9).save(site.folder / "pump.tsad")
    site.write(NEW[520:530])
    service.run_once()
    assert [one.open for one in site.findings()] == ["accept" not in how]
    site.write(NEW[530:])
    service.run_once()
    assert hook.titles == ["pump: Alarm", "pump: Alarm ended"] and len(site.findings()) == 1


def test_by_default_only_rows_that_come_later_are_scored(site, hook):
    site.configure(["pump"], hook.url, since='"now"')
    site.write(NEW)
    site.once()
    site.write(NEW.shift(freq="900min"))
    site.once()
    assert [one.id for one in site.findings()] == ["event-2025-02-01T23:22:00"]


def test_old_rows_go_but_those_of_a_finding_stay(site, hook):
    site.configure(["pump"], hook.url, service='keep = "2h"')
    site.write(pd.concat([NEW, plant(1500, 2, "2025-02-01 15:00")]))
    site.once()
    stamps = [row[0] for row in site.overview.store.query("SELECT stamp FROM rows ORDER BY stamp")]
    kept = (np.array(stamps) - NEW.index[0].value) // (60 * 10**9)
    assert kept[0] == 102 and kept[np.diff(kept, prepend=101) > 1].tolist() == [2279] and len(kept) < 650


def test_a_shelved_finding_is_quiet_and_each_change_is_kept(site, hook):
    site.write(NEW[:520])
    site.once()
    site.overview.change(1, shelved_until=time.time() + 3600, note="Known")
    site.overview.change(1, verdict="fault")
    site.write(NEW[520:])
    site.once()
    (finding,) = site.findings()
    assert (hook.titles, finding.open, finding.verdict, finding.note) == (["pump: Alarm"], False, "fault", "Known")
    assert [(one["field"], one["old"]) for one in site.overview.history(1)[:2]] == [("verdict", ""), ("note", "")]


def test_a_machine_is_never_normal_on_stale_rows(site, hook, monkeypatch):
    site.configure(["old", "pump"], hook.url)
    site.write(NEW[:100], "old")
    site.write(plant(100, 1, pd.Timestamp.now("UTC").floor("min") - pd.Timedelta("99min")))
    site.once()
    assert [(one.name, one.state) for one in site.overview.machines()] == [("old", "not monitored"), ("pump", "normal")]
    assert site.overview.problems()[0].startswith("old: Its last row is")
    later = time.time() + 100
    monkeypatch.setattr(overview.time, "time", lambda: later)
    assert {one.state for one in site.overview.machines()} == {"not monitored"}


def test_an_open_condition_says_how_it_stands_now(site, monitor):
    new = plant(4000, 1, "2025-02-01")
    new["pressure"] += np.clip((np.arange(4000) - 500) / 2500, 0, 1) * 0.2
    site.write(new)
    site.once()
    (finding,) = (one for one in site.findings() if one.type == "condition")
    assert finding.size == pytest.approx(monitor.score(new).conditions["size"].item()) != finding.details["size"]


def test_a_second_service_is_refused(site):
    with site.service().alone(), pytest.raises(tsad.TsadError, match="Another `tsad service`"):
        site.once()


def test_no_secret_is_kept_or_logged(site, hook, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("TOKEN", secret := "s3cr3tword")
    site.configure(["pump"], hook.url.replace("//", "//user:${TOKEN}@"))
    site.write(NEW)
    hook.status = 500
    assert main(["service", str(site.file), "--workspace", str(tmp_path / "kept"), "--once"]) == 3
    assert "Could not send" in caplog.text and secret not in caplog.text
    assert not any(secret.encode() in path.read_bytes() for path in tmp_path.glob("kept/*.*"))


def test_a_test_message(site, hook, tmp_path):
    assert main(["service", str(site.file), "--workspace", str(tmp_path / "kept"), "--test-message"]) == 0
    assert hook.titles == ["tsad: Test message"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "names no machine"),
        ('[machines.a]\nmodel = "m"\nfile = "f"\nnotfy = []', "no key 'notfy'"),
        ('[machines.a]\nmodel = "m"\nsource = "plant"', r"no \[sources.plant\]"),
        ('[machines.a]\nmodel = "m"\nfile = "f"\nnotify = "json://127.0.0.1"', "must be a list"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, text, named):
    (tmp_path / "plant.toml").write_text(text)
    with pytest.raises(tsad.TsadError, match=named):
        Config.read(tmp_path / "plant.toml")
