"""A new model is one class and one registry line."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_app import cli
from tsad_core.models.contract import Detector, Scores
from tsad_core.models.registry import MODELS, Model
from tsad_core.models.settings import DetectorSettings, setting


class Toy(Detector):
    @dataclass(frozen=True, kw_only=True)
    class Settings(DetectorSettings):
        power: float = setting(2.0, "What each distance is raised to.", low=1, high=4)

    warmup = 0

    def fit(self, healthy, seed, report):
        self.middle = np.median(healthy.values[healthy.training_rows()], axis=0)

    def score(self, values):
        shares = np.abs(values - self.middle) ** self.settings.power
        return Scores(shares.sum(axis=1), shares)

    def state(self):
        return {"middle": self.middle}

    def restore(self, state):
        self.middle = state["middle"]


@pytest.fixture(autouse=True)
def registered(monkeypatch, tmp_path):
    monkeypatch.setitem(MODELS, "toy", Model(f"{__name__}:Toy", "Toy", "How far readings are from their middle."))
    monkeypatch.chdir(tmp_path)
    plant().to_csv("healthy.csv")


def test_it_is_on_the_command_line(capsys):
    with_offset(plant(500, seed=1), "heat", slice(200, 260), 9).to_csv("new.csv")
    lines = [
        "models",
        "models toy",
        "train healthy.csv --model toy --set power=3 -o m",
        "score m new.csv -o s --events e",
    ]
    assert [cli.main(line.split()) for line in lines] == [0, 0, 0, 0]
    said = capsys.readouterr().out
    assert "How far readings are" in said and "power=2.0  (a number from 1 to 4)" in said
    assert tsad.load("m").settings["power"] == 3
    assert pd.read_csv("e").nlargest(1, "peak")[["first_row", "sensors"]].values.tolist() == [[200, "heat"]]


def test_it_is_in_the_train_form():
    page = AppTest.from_string(
        "from tsad_app.sections import training_form as form\nform.settings_form(form.model_picker(), None)",
        default_timeout=60,
    ).run()
    page.radio[0].set_value("toy").run()
    assert not page.exception
    (power,) = [field for field in page.number_input if "power" in field.label.lower()]
    assert (power.value, power.min, power.max) == (2, 1, 4)
    assert "What each distance is raised to." in power.help
