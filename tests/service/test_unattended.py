"""The real command on a real PostgreSQL, with both killed on the way."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from tests.plants import plant, with_offset
from tests.servers import wait_for
from tsad_core.service import Overview
from tsad_core.workspace import Workspace


def test_kills_lose_no_finding_and_no_message(tmp_path, postgres, monitor, hook, mail):
    new = with_offset(plant(4000, 1, "2025-02-01"), "level", slice(500, 540), 9)
    new["pressure"] += np.clip((np.arange(4000) - 1000) / 2000, 0, 1) * 0.2
    batch, overview = monitor.score(new), Overview(Workspace(tmp_path / "workspace").root)
    assert len(batch.events) >= 1 and batch.conditions["sensor"].tolist() == ["pressure"]
    monitor.save(tmp_path / "pump.tsad")
    (tmp_path / "plant.toml").write_text(f"""
        [service]
        every = "0.2s"
        [sources.plant]
        url = "{postgres.url}"
        table = "readings"
        tag = "tag"
        value = "value"
        [machines.pump]
        model = "pump.tsad"
        source = "plant"
        since = 2025-02-01T00:00:00
        notify = ["{hook.url}", "{mail.url}"]
    """)

    def insert(start, stop):
        rows = new[start:stop].rename_axis(columns="tag").stack().rename("value").reset_index()
        rows.to_sql("readings", postgres.engine, index=False, if_exists="append")

    def reached(row):
        return overview.store.query("SELECT 1 FROM machines WHERE last_row >= ?", new.index[row].isoformat())

    @contextmanager
    def service():
        command = ["-m", "tsad_app.cli", "service", tmp_path / "plant.toml", "--workspace", tmp_path / "workspace"]
        with subprocess.Popen([sys.executable, *command]) as process:
            try:
                yield
            finally:
                process.kill()

    insert(0, 520)
    with service():
        wait_for(lambda: reached(518))
        insert(520, 1500)
    with service():
        wait_for(lambda: reached(1498))
        postgres.stop()
        wait_for(lambda: any(one.details.get("kind") == "failure" for one in overview.findings()))
        postgres.start()
        insert(1500, 4000)
        wait_for(lambda: reached(3998) and not overview.unsent()[0])

    found = [one for one in (*overview.findings(), *overview.findings(ended=100)) if one.type != "notice"]
    assert sorted(one.id for one in found) == sorted([*batch.events["id"], *batch.conditions["id"]])
    mailed = [message.get_body(["plain"]).get_content() for message in mail.taken]
    for texts in ([message["message"] for message in hook.taken], mailed):
        assert all(any(f"finding={one.number}" in text for text in texts) for one in found)
