// What every kind of chart needs. It is put in front of each chart's own script.

function loadPlotly(address) {
  window.tsadPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.tsadPlotly;
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class Chart {
  resize() {
    if (this.plot.offsetWidth !== this.plot._fullLayout.width) this.Plotly.relayout(this.plot, { autosize: true });
  }

  setMode(mode) {
    this.mode = mode;
    this.Plotly.relayout(this.plot, { dragmode: mode });
    this.showMode();
  }

  remove() {
    this.sizes.disconnect();
    this.Plotly?.purge(this.plot);
    this.root.remove();
  }
}
