// The browser's half of maps.map_chart: points to click or lasso, on a map that zooms and pans.
// A trace's `meta.labels` lists ever fuller labels for each point. Each gets the fullest that there is room for.

const MODES = { lasso: "Lasso", pan: "Pan", zoom: "Box zoom" };
const SIDES = { "bottom center": [0, 1], "top center": [0, -1], "middle right": [1, 0], "middle left": [-1, 0] };
const ZOOM_STEP = 1.6;
const ruler = document.createElement("canvas").getContext("2d");

function halfSize(label, font) {
  ruler.font = `${label.includes("<b>") ? 700 : 400} ${font.size}px ${font.family}`;
  const lines = label.split("<br>").map((line) => line.replace(/<[^>]*>/g, "").replace(/&\w+;/g, "M"));
  return [Math.max(...lines.map((line) => ruler.measureText(line).width)) / 2 + 2, lines.length * font.size * 0.62];
}

function overlap(one, other) {
  return other && Math.abs(one.x - other.x) < one.w + other.w && Math.abs(one.y - other.y) < one.h + other.h;
}

// The first point gets its fullest label. The rest go in rounds, so that all get a short one before any gets a long one.
function fitLabels(points, { labels, order }, font, titles, [width, height]) {
  const placed = points.map(() => null);
  const inside = ({ x, y, w, h }) => x >= w && x + w <= width && y >= h && y + h <= height;
  const shown = order.filter((at) => inside({ ...points[at], w: 0, h: 0 }));
  const obstacles = [...shown.map((at) => points[at]), ...titles];
  const attempt = (at, text, avoided = obstacles) => {
    const [w, h] = halfSize(text, font);
    for (const [side, [across, down]] of Object.entries(SIDES)) {
      const { x, y, w: radius } = points[at];
      const box = { x: x + across * (radius + w + 1), y: y + down * (radius + h + 1), w, h, side, text };
      const clashes = (other, number) => number !== at && overlap(box, other);
      if (inside(box) && !avoided.some((other) => overlap(box, other)) && !placed.some(clashes)) {
        return (placed[at] = box);
      }
    }
  };
  for (const at of shown.slice(0, 1)) {
    labels[at].findLast((text) => attempt(at, text)) ?? attempt(at, labels[at].at(-1), []);
  }
  for (let round = 0; labels.some((choices) => choices[round]); round++) {
    for (const at of shown.slice(1)) if (labels[at][round] && (placed[at] || !round)) attempt(at, labels[at][round]);
  }
  return placed;
}

class MapChart extends Chart {
  constructor(parent) {
    super();
    this.root = add(parent, "div", { className: "tsad-chart map" });
    const bar = add(this.root, "div", { className: "bar" });
    const button = (textContent, onclick) => add(bar, "button", { textContent, onclick });
    this.hint = add(bar, "span", { className: "hint" });
    this.modes = Object.entries(MODES).map(([mode, label]) => [mode, button(label, () => this.setMode(mode))]);
    button("Zoom in", () => this.zoom(1 / ZOOM_STEP));
    button("Zoom out", () => this.zoom(ZOOM_STEP));
    button("Reset", () => this.Plotly.relayout(this.plot, structuredClone(this.home)));
    const frame = add(this.root, "div", { className: "frame" });
    this.plot = add(frame, "div", { className: "plot" });
    this.sizes = new ResizeObserver(() => this.plot.layout && this.plot.offsetWidth && this.resize());
    this.sizes.observe(frame);
  }

  async update(data, setTriggerValue) {
    Object.assign(this, { data, send: setTriggerValue });
    this.root.dataset.state = "drawing";
    this.plot.style.height = `${data.height}px`;
    this.hint.textContent = this.hint.title = data.hint;
    this.Plotly = await loadPlotly(data.script);
    await document.fonts.ready;
    if (data !== this.data) return;
    const { data: traces, layout } = JSON.parse(data.figure);
    this.home = { "xaxis.range": [...layout.xaxis.range], "yaxis.range": [...layout.yaxis.range] };
    if (this.subject === data.subject) {
      for (const axis of ["xaxis", "yaxis"]) layout[axis].range = this.plot.layout[axis].range;
    }
    layout.dragmode = this.mode ?? (data.lassos ? "lasso" : "pan");
    const config = { ...data.config, displayModeBar: false, doubleClick: false, showTips: false, responsive: false };
    const first = !this.plot.layout;
    await this.Plotly.react(this.plot, traces, layout, config);
    this.subject = data.subject;
    if (first) this.listen();
    this.showMode();
    await this.label();
    this.root.dataset.state = "drawn";
  }

  listen() {
    const numbers = (event) => event.points.map((point) => point.customdata).filter(Number.isInteger);
    this.plot.on("plotly_relayout", (change) => "selections" in change || this.label());
    this.plot.on("plotly_click", (event) => this.data.lassos || this.send("chosen", { points: numbers(event) }));
    this.plot.on("plotly_selected", (event) => event?.lassoPoints && this.send("chosen", { points: numbers(event) }));
  }

  label() {
    const number = this.plot.data.findIndex((trace) => trace.meta?.labels);
    if (number < 0) return;
    const [trace, { xaxis, yaxis }] = [this.plot._fullData[number], this.plot._fullLayout];
    const points = trace.meta.labels.map((_, at) => {
      const radius = (trace.marker.size[at] ?? trace.marker.size) / 2;
      return { x: xaxis.d2p(trace.x[at]), y: yaxis.d2p(trace.y[at]), w: radius, h: radius };
    });
    const titles = this.plot._fullLayout.annotations.map(({ x, y, text, font }) => {
      const [w, h] = halfSize(text, font); // each hangs from its top left corner
      return { x: xaxis.d2p(x) + w + 4, y: yaxis.d2p(y) + h + 2, w, h };
    });
    const placed = fitLabels(points, trace.meta, trace.textfont, titles, [xaxis._length, yaxis._length]);
    const text = placed.map((box) => box?.text ?? " "); // Plotly would not bring an empty label back
    const textposition = placed.map((box) => box?.side ?? "bottom center");
    return this.Plotly.restyle(this.plot, { text: [text], textposition: [textposition] }, number);
  }

  // Towards the chosen point, while that is in view.
  zoom(factor) {
    const [trace, full] = [this.plot._fullData.find((one) => one.meta?.labels), this.plot._fullLayout];
    const first = trace?.meta.chosen;
    const ranges = ["x", "y"].map((letter) => [letter, full[`${letter}axis`].range, trace?.[letter][first]]);
    const inView = ranges.every(([, [low, high], at]) => low < at && at < high);
    const zoomed = ranges.map(([letter, [low, high], at]) => {
      const centre = inView ? at : (low + high) / 2;
      return [`${letter}axis.range`, [low, high].map((end) => centre + (end - centre) * factor)];
    });
    this.Plotly.relayout(this.plot, Object.fromEntries(zoomed));
  }

  showMode() {
    for (const [mode, button] of this.modes) {
      button.ariaPressed = String(mode === (this.mode ?? this.plot.layout.dragmode));
      button.hidden = mode === "lasso" && !this.data.lassos;
    }
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const chart = (parentElement.tsadChart ??= new MapChart(parentElement));
  chart.update(data, setTriggerValue);
  return () => {
    chart.remove();
    delete parentElement.tsadChart;
  };
}
