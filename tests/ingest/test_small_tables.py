import io

import pandas as pd
import pytest

from tests.ingest.test_sources import workbook
from tsad_core.errors import TsadError
from tsad_core.ingest import read_cells, read_time

ROWS = [["start", "verdict", "note"], ["12.03.2025", "fault", "Öl, then\nmore; see 5"], ["007", "", "Größe 2"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(index=False).encode("utf-8-sig"),
        ("Verdicts\n\n" + FRAME.to_csv(index=False, sep=";")).encode("cp1252"),
        FRAME.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
        FRAME.to_parquet(),
        workbook(Verdicts=ROWS),
    ],
    ids=range(5),
)
def test_cells_stay_text(saved, content):
    assert read_cells(saved(content)) == read_cells(content) == read_cells(io.BytesIO(content)) == ROWS


@pytest.fixture
def march(read_text):
    def written(form, **options):
        times = pd.date_range("2025-03-10", "2025-03-20", freq="6h").strftime(form)
        return read_text("time;a", *(f"{time};1.5" for time in times), **options)

    return written


@pytest.mark.parametrize(
    ("form", "typed", "start", "end"),
    [
        ("%d.%m.%Y %H:%M", "12.03.2025", "2025-03-12", "2025-03-12 23:59:59.999999"),
        ("%d/%m/%Y %H:%M", "04/03/2025 00:00", "2025-03-04", "2025-03-04"),
        ("%m/%d/%Y %H:%M", "04/03/2025 8 pm", "2025-04-03 20:00", "2025-04-03 20:00"),
        ("%d/%m/%Y %H:%M", "2025-04-03", "2025-04-03", "2025-04-03 23:59:59.999999"),
        ("%Y-%m-%d %H:%M", "12/03/2025 10:30", "2025-03-12 10:30", "2025-03-12 10:30"),
        ("%Y-%m-%d %H:%M", "12 March 2025", "2025-03-12", "2025-03-12 23:59:59.999999"),
        ("%Y-%m-%d %H:%M", "2025-03", "2025-03-01", "2025-03-31 23:59:59.999999"),
        ("%Y-%m-%d %H:%M", "2025", "2025-01-01", "2025-12-31 23:59:59.999999"),
    ],
)
def test_typed_times_are_read_as_the_data_is_written(march, form, typed, start, end):
    data = march(form)
    assert (read_time(typed, data), read_time(typed, data, end=True)) == (pd.Timestamp(start), pd.Timestamp(end))


@pytest.mark.parametrize(("typed", "cause"), [("12:00", "no date"), ("05/06/2025", "day"), ("soon", "not a time")])
def test_a_time_in_doubt_is_refused(march, typed, cause):
    with pytest.raises(TsadError, match=cause):
        read_time(typed, march("%Y-%m-%d %H:%M"))


def test_a_bare_clock_falls_on_the_only_day_and_in_the_zone(march):
    day = march("%Y-%m-%d %H:%M", time_zone="Asia/Tokyo").take(slice(4))
    assert read_time("12:00", day) == read_time("2025-03-10T03:00Z", day) == pd.Timestamp("2025-03-10 12:00+09:00")
