"""The models by name. Each is imported on first use, since torch and numba are slow to load."""

from dataclasses import dataclass
from pkgutil import resolve_name

from tsad_core.errors import TsadError
from tsad_core.models.contract import Detector


@dataclass(frozen=True)
class Model:
    location: str
    title: str
    good_for: str


MODELS = {
    "auto": Model("tsad_core.models.auto:Auto", "Auto", "The best choice for most data. Fills every page."),
    "gdn": Model("tsad_core.models.gdn:GDN", "GDN", "Learns which sensors follow which, and sees those links break."),
    "rapp": Model("tsad_core.models.rapp:RaPP", "RaPP", "Finds odd patterns in an autoencoder's hidden layers."),
    "tkae": Model("tsad_core.models.tkae:TKAE", "TKAE", "For data with many missing values. Fills them in."),
    "rrcf": Model("tsad_core.models.rrcf:RRCF", "RRCF", "A forest that needs no training run. Can learn as it goes."),
    "triplet": Model("tsad_core.models.triplet:Triplet", "Triplet encoder", "Compares the shapes of whole windows."),
    "pca": Model("tsad_core.models.pca:PCA", "PCA", "The classic baseline: T² and residual."),
}

ENCODERS = {
    "tkae": "tsad_core.models.tkae:TKAEEncoder",
    "triplet": "tsad_core.models.triplet:TripletEncoder",
    "tck": "tsad_core.models.tck:TCKEncoder",
}


def detector_class(name: str) -> type[Detector]:
    if name not in MODELS:
        raise TsadError(f"There is no model {name!r}. Choose one of {', '.join(MODELS)}.")
    return resolve_name(MODELS[name].location)
