"""Attention on a plant whose valves choose between pumps: it is learnt, and the forecast depends on it."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

import tsad_core as tsad
from tsad_core.models.windows import windows_last

NOISE = 0.25


def switching_plant(rows=6000):
    """`outlet` follows the pump that `valve` selects, and `drain` follows pump a while `gate` is open."""
    rng = np.random.default_rng(0)
    a, b = 0.6 * lfilter([1], [1, -0.8], rng.normal(size=(2, rows)))
    valve, gate = (np.repeat(np.arange(rows) % 2, rng.integers(40, 200, rows))[:rows] for _ in range(2))
    outlet, drain = (
        lfilter([1], [1, -0.3], np.roll(flow, lag) + NOISE * rng.normal(size=rows))
        for flow, lag in ((np.where(valve, b + 1, a), 3), (gate * a, 1))
    )
    supply = rng.normal(size=rows)
    sensors = {"a": a, "b": b + 1, "valve": valve, "outlet": outlet, "gate": gate, "drain": drain, "supply": supply}
    return pd.DataFrame(sensors | {"meter": supply + 0.1 * rng.normal(size=rows)}, dtype=float)


PLANT = switching_plant()
HEALTHY, NEW = PLANT[:4500], PLANT[4500:].reset_index(drop=True)


@pytest.fixture(scope="module")
def gdn():
    return tsad.fit(HEALTHY, model="gdn")


@pytest.fixture(scope="module", params=["gdn", "auto"])
def monitor(request, gdn):
    return gdn if request.param == "gdn" else tsad.fit(HEALTHY)


def test_attention_goes_to_the_pump_that_runs(monitor):
    attention = monitor.score(NEW).attention("outlet")
    assert attention.index.equals(NEW.index)
    assert attention.columns[0] == "outlet"
    assert attention[:5].isna().all(axis=None)
    np.testing.assert_allclose(attention[5:].sum(axis=1), 1, rtol=1e-5)
    assert ((attention["b"] > attention["a"]) == NEW["valve"]).mean() > 0.95


def test_attention_leaves_a_source_that_is_shut_off(gdn):
    shut, opened = gdn.score(NEW).attention("drain")["a"].groupby(NEW["gate"]).mean()
    assert shut < 0.15 * opened


def test_the_forecast_comes_near_the_noise(gdn):
    errors = (gdn.score(NEW).expected - NEW)[["outlet", "drain"]]
    assert ((errors**2).mean() < 1.3 * NOISE**2).all()


@torch.no_grad()
def test_the_forecast_needs_the_attention_and_the_embeddings(gdn):
    values = gdn.score(NEW).rows.values
    block, network = torch.from_numpy(windows_last(values, np.arange(5, len(NEW)), 6)), deepcopy(gdn.detector.network)

    def error(forecast):
        return (forecast - block[-1])[gdn.sensors.index("outlet")].square().mean()

    terms = network.terms(block[:-1])
    frozen = terms._replace(attention=terms.attention.mean(dim=2, keepdim=True))
    network.embeddings[:] = network.embeddings.roll(1, dims=0)
    assert error(frozen.forecast()) > 3 * error(terms.forecast())
    assert error(network.eval()(block[:-1])) > 3 * error(terms.forecast())


def test_a_valve_tag_that_names_the_wrong_pump_raises_the_alarm(monitor):
    wrong = NEW.copy()
    wrong.loc[600:900, "valve"] = 1 - NEW["valve"]
    result = monitor.score(wrong)
    assert result.alarm[600:900].mean() > 0.8
    assert not result.alarm[:600].any()
    assert result.contributions[600:900].mean().idxmax() in ("outlet", "valve")
    detector, values = monitor.detector, result.rows.values
    chunk = detector.score(values[700 - detector.context : 720])
    np.testing.assert_allclose(chunk.score[-20:], detector.score(values[:720]).score[-20:], rtol=2e-3)


def test_a_missing_valve_tag_raises_no_alarm(monitor):
    assert not monitor.score(NEW.drop(columns="valve")).alarm.any()


def test_the_graph_tells_its_kinds_of_link_apart(monitor, tmp_path):
    monitor.save(tmp_path / "model.tsad")
    graph = tsad.load(tmp_path / "model.tsad").graph()
    kinds = {(source, target): kind for source, target, kind in graph.edges(data="kind")}
    assert [kinds[source, "outlet"] for source in ("a", "b", "valve")] == ["forecast", "forecast", "switch"]
    assert kinds["supply", "meter"] == kinds["meter", "supply"] == "same row"
    assert graph.edges["supply", "meter"]["same_row"] > 0.95
    assert graph.nodes["supply"]["own_past"] < 0.01
    assert graph.nodes["a"]["own_past"] == pytest.approx(0.64, abs=0.05)


def test_attention_names_what_it_cannot_give(gdn):
    with pytest.raises(tsad.TsadError, match="outlett"):
        gdn.score(NEW).attention("outlett")
    with pytest.raises(tsad.TsadError, match="no sensor graph"):
        tsad.fit(HEALTHY, model="pca").score(NEW).attention("outlet")
