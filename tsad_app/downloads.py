"""Tables to download. Each is made only when its button is clicked."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from tsad_core import exports


def table_downloads(label: str, file_name: str, make: Callable[[], pd.DataFrame]) -> None:
    """A button for CSV and one for Excel. `make` runs outside the page, so it can't use the selection."""

    def content(excel: bool) -> bytes:
        return exports.table_bytes(make(), excel=excel)

    for kind, suffix in (("CSV", "csv"), ("Excel", "xlsx")):
        data, name = partial(content, suffix == "xlsx"), f"{file_name}.{suffix}"
        st.download_button(f"{label} as {kind}", data, name, on_click="ignore", icon=":material/download:")
