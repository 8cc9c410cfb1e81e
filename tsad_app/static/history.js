// Streamlit adds a history entry for each change of selection. Keep one a page, so that Back leaves the page.
if (!Object.hasOwn(history, "pushState")) {
  history.pushState = (state, title, address) => {
    const samePage = new URL(address, location).pathname === location.pathname;
    History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, address);
  };
}
