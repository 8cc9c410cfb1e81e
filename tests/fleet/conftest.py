import pytest

from tests.plants import plant, with_offset


@pytest.fixture
def fleet(tmp_path):
    """Three machines: one stays well, one has a fault that passes, and one has a fault that is still there."""
    faults = {"calm": slice(0, 0), "recovered": slice(200, 400), "failing": slice(550, None)}
    for folder in ("healthy", "new"):
        (tmp_path / folder).mkdir()
    for seed, (name, rows) in enumerate(faults.items()):
        plant(seed=seed).to_csv(tmp_path / "healthy" / f"{name}.csv")
        with_offset(plant(600, seed + 10, "2025-02-01"), "level", rows, 12).to_csv(tmp_path / "new" / f"{name}.csv")
    return tmp_path
