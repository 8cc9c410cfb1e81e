// The browser's half of charts.time_chart: draws a Plotly figure, and reports zooms, drags and clicks.

const MODES = { zoom: "Zoom", pan: "Pan", select: "Select" };
const CLICK_PIXELS = 4;
const HANDLE_PIXELS = 62;

class TimeChart extends Chart {
  constructor(parent) {
    super();
    this.root = add(parent, "div", { className: "tsad-chart" });
    const bar = add(this.root, "div", { className: "bar" });
    const button = (textContent, onclick) => add(bar, "button", { textContent, onclick });
    this.hint = add(bar, "span", { className: "hint" });
    this.modes = Object.entries(MODES).map(([mode, label]) => [mode, button(label, () => this.setMode(mode))]);
    this.out = button("Zoom out", () => this.zoomOut());
    this.reset = button("Reset", () => this.send("view", null));
    const frame = add(this.root, "div", { className: "frame" });
    this.plot = add(frame, "div", { className: "plot" });
    this.line = add(frame, "div", { className: "threshold", title: "Drag this line", hidden: true });
    this.tag = add(this.line, "span");
    this.line.onpointerdown = (event) => this.dragThreshold(event);
    this.plot.addEventListener("pointerdown", (event) => this.watchClick(event));
    this.sizes = new ResizeObserver(() => this.plot.layout && this.plot.offsetWidth && this.resize());
    this.sizes.observe(frame);
    this.sent = 0;
  }

  async update(data, setStateValue) {
    Object.assign(this, { data, setStateValue });
    this.plot.style.height = `${data.height}px`;
    this.hint.textContent = this.hint.title = data.hint;
    this.root.classList.toggle("plain", Boolean(data.plain));
    this.out.disabled = data.whole;
    this.reset.disabled = !data.zoomed;
    this.Plotly = await loadPlotly(data.script);
    if (data !== this.data || data.heard < this.sent) return; // an answer to a later message is on its way
    const figure = JSON.parse(data.figure);
    const layout = { ...figure.layout, dragmode: this.mode ?? data.drag, selectdirection: "h" };
    layout.legend = { ...layout.legend, uirevision: "kept" };
    if (data.threshold != null) layout.margin = { ...layout.margin, r: HANDLE_PIXELS };
    const config = { ...data.config, displayModeBar: false, doubleClick: false, showTips: false, responsive: false };
    const first = !this.plot.layout;
    await this.Plotly.react(this.plot, figure.data, layout, config);
    if (first) this.listen();
    if (!this.dragging) this.level = data.threshold;
    this.showMode();
    this.placeThreshold();
    this.root.dataset.state = data.heard < this.sent ? "waiting" : "drawn";
  }

  listen() {
    this.plot.on("plotly_afterplot", () => this.placeThreshold());
    this.plot.on("plotly_doubleclick", () => this.data.zoomed && !this.data.clicks && this.send("view", null));
    this.plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) this.send("view", [...this.axis("x").range]);
    });
    this.plot.on("plotly_selected", (chosen) => chosen?.range?.x && this.send("range", chosen.range.x));
  }

  send(name, value) {
    this.sent = Math.max(Date.now(), this.sent + 1);
    this.root.dataset.state = "waiting";
    this.setStateValue(name, { value, number: this.sent });
  }

  axis(letter) {
    return this.plot._fullLayout[`${letter}axis`];
  }

  showMode() {
    for (const [mode, button] of this.modes) {
      button.ariaPressed = String(mode === (this.mode ?? this.data.drag));
      button.hidden = mode === "select" && !this.data.selects;
    }
  }

  zoomOut() {
    const x = this.axis("x");
    this.send("view", [x.p2d(-x._length), x.p2d(2 * x._length)]);
  }

  watchClick(down) {
    if (!this.data.clicks || down.button || !down.target.classList.contains("nsewdrag")) return;
    const [x, y, box] = [this.axis("x"), this.axis("y"), this.plot.getBoundingClientRect()];
    const pixel = down.clientX - box.left - x._offset;
    const point = [x.p2d(pixel), y.p2d(down.clientY - box.top - y._offset)];
    const released = (up) => {
      const moved = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY);
      if (moved <= CLICK_PIXELS && pixel <= x._length) this.send(this.data.clicks, point);
    };
    document.addEventListener("pointerup", released, { once: true });
  }

  placeThreshold() {
    this.line.hidden = this.level == null;
    if (this.line.hidden) return;
    const [x, y] = [this.axis("x"), this.axis("y")];
    const top = y._offset + Math.min(Math.max(y.d2p(this.level), 0), y._length);
    Object.assign(this.line.style, { left: `${x._offset}px`, top: `${top}px` });
    this.tag.textContent = `↕ ${this.level.toLocaleString("en", { maximumSignificantDigits: 3 })}`;
  }

  dragThreshold(down) {
    const [y, before] = [this.axis("y"), this.level];
    down.preventDefault();
    this.dragging = true;
    this.line.setPointerCapture(down.pointerId);
    this.line.onpointermove = (move) => {
      const pixel = move.clientY - this.plot.getBoundingClientRect().top - y._offset;
      this.level = Number(y.p2d(Math.min(Math.max(pixel, 0), y._length)).toPrecision(3));
      this.placeThreshold();
    };
    this.line.onlostpointercapture = () => {
      this.dragging = this.line.onpointermove = null;
      if (this.level !== before) this.send("threshold", this.level);
    };
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const chart = (parentElement.tsadChart ??= new TimeChart(parentElement));
  chart.update(data, setStateValue);
  return () => {
    chart.remove();
    delete parentElement.tsadChart;
  };
}
