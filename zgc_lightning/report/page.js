// Draws the report's charts at the width that the page has. Names only ever become text nodes.
const data = JSON.parse(document.getElementById("charts").textContent);
const [MODEL, LAST, SEASONAL, TRUTH, GRID] = ["#1f6feb", "#bc4c00", "#6e7781", "#1f2328", "#e6e9ec"];
const [RANKED, LISTED] = [200, 5000]; // sensors in a chart and in the picker, at most
const byId = (id) => document.getElementById(id);
const short = (value, digits = 4) => (value === null ? "-" : Number(value.toPrecision(digits)).toString());
const known = (values) => values.filter((value) => value !== null && Number.isFinite(value));
const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const element = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function canvas(id, title, keys, height) {
  const box = byId(id);
  box.replaceChildren();
  const heading = add(box, "p");
  add(heading, "b", {}, title);
  for (const { name, colour } of keys) if (name && keys.length > 1) add(heading, "span", { style: `color: ${colour}` }, `■ ${name}`);
  return [add(box, "svg", { width: box.clientWidth, height, role: "img", "aria-label": title }), box.clientWidth];
}

function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, i) => (first + i) * step);
}

// Each line has `values`, and a band has `upper` too.
function chart(id, title, labels, lines, { zero = true, height = 190 } = {}) {
  const [svg, width] = canvas(id, title, lines, height);
  const levels = ticks(...extent([...known(lines.flatMap((line) => [...line.values, ...(line.upper ?? [])])), ...(zero ? [0] : [])]));
  const left = 12 + 8 * Math.max(...levels.map((level) => short(level, 8).length));
  const x = (i) => left + ((width - left - 18) * (labels.length > 1 ? i / (labels.length - 1) : 0.5));
  const y = (value) => 8 + ((height - 30) * (levels.at(-1) - value)) / (levels.at(-1) - levels[0]);
  for (const level of levels) {
    add(svg, "line", { x1: left, x2: width, y1: y(level), y2: y(level), stroke: level === 0 ? SEASONAL : GRID });
    add(svg, "text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, short(level, 8));
  }
  const room = 24 + 7.5 * String(labels.at(-1)).length;
  const every = Math.max(Math.ceil(((labels.length - 1) * room) / (width - left - 18)), 1);
  const start = labels.findIndex((_, i) => x(i) >= (room - 24) / 2);
  labels.forEach((label, i) => {
    if (i < start || (i - start) % every || x(i) + (room - 24) / 2 > width) return;
    add(svg, "line", { x1: x(i), x2: x(i), y1: height - 22, y2: height - 18, stroke: SEASONAL });
    add(svg, "text", { x: x(i), y: height - 4, "text-anchor": "middle" }, label);
  });
  for (const { values, upper, colour } of lines) {
    const points = (own) => own.flatMap((value, i) => (value === null ? [] : [`${x(i)},${y(value)}`]));
    const path = values.map((value, i) => (value === null ? "" : `${(values[i - 1] ?? null) === null ? "M" : "L"}${x(i)},${y(value)}h0`));
    const round = { stroke: colour, "stroke-linecap": "round", "stroke-linejoin": "round" };
    if (upper) add(svg, "polygon", { points: [...points(values), ...points(upper).reverse()].join(" "), fill: colour, opacity: 0.2, "stroke-width": 3, ...round });
    else add(svg, "path", { d: path.join(""), fill: "none", "stroke-width": known(values).length > 1 ? 1.7 : 6, ...round });
  }
}

function drawErrors() {
  const { steps, hours, sensors, epochs } = data;
  const own = (values) => ({ name: "model", values, colour: MODEL });
  const ahead = steps.mae.map((_, i) => i + 1);
  const naive = [{ name: "last value", values: steps.last_value, colour: LAST }, { name: "seasonal", values: steps.seasonal, colour: SEASONAL }];
  chart("step-error", "MAE by step ahead", ahead, [own(steps.mae), ...naive]);
  chart("step-bias", "Bias by step ahead", ahead, [own(steps.bias)]);
  if (hours) {
    chart("hour-error", `MAE by ${hours.title}`, hours.labels, [own(hours.mae)]);
    chart("hour-bias", `Bias by ${hours.title}`, hours.labels, [own(hours.bias)]);
  }
  if (epochs) {
    chart("loss", "Training loss by epoch", epochs.epoch, [own(epochs.train_loss)], { zero: false });
    chart("validation", "Validation MAE by epoch", epochs.epoch, [own(epochs.val_mae)], { zero: false });
  }
  if (!data.drawing) return;
  const scored = [...sensors.mae.keys()].filter((i) => sensors.mae[i] !== null);
  const order = scored.toSorted((a, b) => sensors.mae[b] - sensors.mae[a]).slice(0, RANKED);
  const which = scored.length > RANKED ? `of the ${RANKED} worst sensors` : "by sensor, the worst first";
  const ranks = order.map((_, i) => i + 1);
  const rival = { name: "best baseline", values: order.map((i) => sensors.rival[i]), colour: LAST };
  chart("sensor-error", `MAE ${which}`, ranks, [rival, own(order.map((i) => sensors.mae[i]))]);
  chart("sensor-bias", `Bias ${which}`, ranks, [own(order.map((i) => sensors.bias[i]))]);
}

function drawNetwork() {
  if (!data.drawing) return;
  const { places, edges, map } = data.drawing;
  const values = data.sensors.mae.map((mae, i) => (mae === null || byId("colouring").value === "mae" ? mae : mae / data.sensors.rival[i]));
  const sorted = known(values).sort((a, b) => a - b);
  const palette = ["#ffe9a8", "#fdb863", "#f0702b", "#c22a1e", "#67000d"];
  const borders = palette.map((_, i) => sorted[Math.floor((sorted.length * i) / palette.length)] ?? 0);
  const height = Math.min(byId("network").clientWidth, 560);
  const title = map ? "By the sensors' coordinates" : "Near in the graph is near here";
  const [svg, width] = canvas("network", title, [], height);
  borders.forEach((border, i) => add(svg.previousSibling, "span", { style: `border-left: 1em solid ${palette[i]}; padding-left: .3em` }, `from ${short(border, 2)}`));
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => extent(places.map((place) => place[axis])));
  const scale = Math.min((width - 24) / (right - left || 1), (height - 24) / (top - bottom || 1));
  const at = places.map(([x, y]) => [width / 2 + scale * (x - (left + right) / 2), height / 2 - scale * (y - (bottom + top) / 2)]);
  add(svg, "path", { d: edges.map(([from, to]) => `M${at[from]}L${at[to]}`).join(""), stroke: "#afb8c1", "stroke-width": edges.length > 1000 ? 0.4 : 1, fill: "none" });
  const radius = Math.max(1.8, Math.min(7, height / 8 / Math.sqrt(places.length)));
  for (const node of [...at.keys()].sort((a, b) => values[a] - values[b])) {
    const fill = Number.isFinite(values[node]) ? palette[borders.findLastIndex((border) => border <= values[node])] : "#fff";
    const dot = add(svg, "circle", { cx: at[node][0], cy: at[node][1], r: radius, fill, stroke: SEASONAL, "stroke-width": radius / 8, "data-node": node });
    add(dot, "title", {}, `${data.names[node]}: ${short(values[node])}`);
  }
}

function drawFan() {
  if (!byId("picker").value) {
    byId("picked").textContent = "No sensor's name has that in it.";
    return byId("fan").replaceChildren();
  }
  const node = Number(byId("picker").value);
  const { mae, rival, bias, coverage } = data.sensors;
  byId("picked").textContent = `On the test span: MAE ${short(mae[node])}, the baseline's ${short(rival[node])}, bias ${short(bias[node])}, ${short(coverage[node])}% held.`;
  const row = data.curves?.nodes.indexOf(node) ?? -1;
  if (row < 0) return byId("fan").replaceChildren();
  const { times, past, forecast, lower, upper } = data.curves;
  const later = (values) => [...past[row].map(() => null), ...values[row]];
  const lines = [
    { name: "reading", values: past[row], colour: TRUTH },
    { values: later(lower), upper: later(upper), colour: MODEL },
    { name: "forecast, with its 90% interval", values: later(forecast), colour: MODEL },
  ];
  chart("fan", data.names[node], times, lines, { zero: false, height: 260 });
}

function listSensors() {
  const wanted = byId("search").value.toLocaleLowerCase();
  const nodes = [...data.names.keys()].filter((node) => data.names[node].toLocaleLowerCase().includes(wanted));
  byId("picker").replaceChildren(...nodes.slice(0, LISTED).map((node) => new Option(data.names[node], node)));
  drawFan();
}

function pick({ target }) {
  const node = target.dataset?.node;
  if (node === undefined) return;
  byId("search").value = "";
  listSensors();
  if (node >= LISTED) byId("picker").add(new Option(data.names[node], node));
  byId("picker").value = node;
  drawFan();
  byId("coming").scrollIntoView({ behavior: "smooth" });
}

byId("search").addEventListener("input", listSensors);
byId("picker").addEventListener("change", drawFan);
byId("colouring")?.addEventListener("change", drawNetwork);
document.addEventListener("click", pick);
let drawnAt = innerWidth; // a phone's height changes as it scrolls
addEventListener("resize", () => {
  if (innerWidth !== drawnAt) [drawFan, drawErrors, drawNetwork].forEach((draw) => draw());
  drawnAt = innerWidth;
});
[listSensors, drawErrors, drawNetwork].forEach((draw) => draw());
