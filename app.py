"""The dashboard. Start it with `tsad`, or with `streamlit run app.py`."""

import streamlit as st

from tsad_app import server, shell

app = st.App(
    shell.main,
    routes=server.ROUTES,
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=shell.show_failure,
)
