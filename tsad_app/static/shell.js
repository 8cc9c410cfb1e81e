// What every page needs in the browser. It is sent with each page, and set up once.
window.tsad ??= (() => {
  const SIGN_IN_CHECK_MS = 4000;
  const BLOB_LIFE_MS = 60000;
  const started = new Set();
  let signInWatch;

  // Streamlit adds a history entry for each change of selection. Keep one a page, so that Back leaves the page.
  history.pushState = (state, title, address) => {
    const samePage = new URL(address, location).pathname === location.pathname;
    History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, address);
  };

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  async function download(ticket, quotedName) {
    if (started.has(ticket)) return;
    started.add(ticket);
    const name = decodeURIComponent(quotedName);
    const note = make("div", { className: "tsad-notice floating", role: "status", textContent: `Making ${name}…` });
    document.body.append(note);
    try {
      const response = await fetch(`tsad/download/${ticket}`);
      if (!response.ok) throw new Error(await response.text());
      const address = URL.createObjectURL(await response.blob());
      make("a", { href: address, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(address), BLOB_LIFE_MS);
      note.remove();
    } catch (error) {
      note.classList.add("error");
      Object.assign(note, { role: "alert", textContent: `${name} was not saved. ${error.message} ` });
      note.append(make("button", { textContent: "Close", onclick: () => note.remove() }));
    }
  }

  // A restart of the server ends every sign-in. Loading the same address shows the form, which leads back here.
  function watchSignIn() {
    signInWatch ??= setInterval(async () => {
      const response = await fetch("tsad/signed-in").catch(() => null);
      if (response?.status === 401) location.reload();
    }, SIGN_IN_CHECK_MS);
  }

  return { download, watchSignIn };
})();
