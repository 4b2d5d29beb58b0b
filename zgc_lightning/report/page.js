// Draws the report's charts at the width that the page has. Names only ever become text nodes.
const data = JSON.parse(document.getElementById("charts").textContent);
const [MODEL, LAST, SEASONAL, TRUTH, GRID] = ["#1f6feb", "#bc4c00", "#6e7781", "#1f2328", "#e6e9ec"];
const byId = (id) => document.getElementById(id);
const short = (value) => (value === null ? "-" : Number(value.toPrecision(4)).toString());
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
  for (const { name, colour } of keys) if (name) add(heading, "span", { style: `color: ${colour}` }, `■ ${name}`);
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
  const left = 12 + 7 * Math.max(...levels.map((level) => short(level).length));
  const x = (i) => left + ((width - left - 8) * (labels.length > 1 ? i / (labels.length - 1) : 0.5));
  const y = (value) => 8 + ((height - 30) * (levels.at(-1) - value)) / (levels.at(-1) - levels[0]);
  for (const level of levels) {
    add(svg, "line", { x1: left, x2: width, y1: y(level), y2: y(level), stroke: level === 0 ? SEASONAL : GRID });
    add(svg, "text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, short(level));
  }
  const room = 24 + 7 * String(labels.at(-1)).length;
  const every = Math.ceil((labels.length * room) / (width - left));
  labels.forEach((label, i) => {
    if (i % every === 0 && x(i) + room - 24 < width) add(svg, "text", { x: x(i) - 4, y: height - 5 }, label);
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
  const { steps, hours, sensors } = data;
  const own = (values) => ({ name: "model", values, colour: MODEL });
  const ahead = steps.mae.map((_, i) => i + 1);
  const naive = [{ name: "last value", values: steps.last_value, colour: LAST }, { name: "seasonal", values: steps.seasonal, colour: SEASONAL }];
  chart("step-error", "MAE by step ahead", ahead, [own(steps.mae), ...naive]);
  chart("step-bias", "Bias by step ahead", ahead, [own(steps.bias)]);
  if (hours) {
    chart("hour-error", `MAE by ${hours.title}`, hours.labels, [own(hours.mae)]);
    chart("hour-bias", `Bias by ${hours.title}`, hours.labels, [own(hours.bias)]);
  }
  if (!data.drawing) return;
  const ranked = (values) => [...values.keys()].filter((i) => values[i] !== null).sort((a, b) => values[b] - values[a]);
  const order = ranked(sensors.mae);
  const ranks = order.map((_, i) => i + 1);
  const rival = { name: "best baseline", values: order.map((i) => sensors.rival[i]), colour: LAST };
  chart("sensor-error", "MAE by sensor, largest first", ranks, [rival, own(order.map((i) => sensors.mae[i]))]);
  chart("sensor-bias", "Bias by sensor, highest first", ranks, [own(ranked(sensors.bias).map((i) => sensors.bias[i]))]);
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
  borders.forEach((border, i) => add(svg.previousSibling, "span", { style: `border-left: 1em solid ${palette[i]}; padding-left: .3em` }, `from ${short(border)}`));
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => extent(places.map((place) => place[axis])));
  const scale = Math.min((width - 24) / (right - left || 1), (height - 24) / (top - bottom || 1));
  const at = places.map(([x, y]) => [width / 2 + scale * (x - (left + right) / 2), height / 2 - scale * (y - (bottom + top) / 2)]);
  add(svg, "path", { d: edges.map(([from, to]) => `M${at[from]}L${at[to]}`).join(""), stroke: "#d0d7de", "stroke-width": 0.6, fill: "none" });
  const radius = Math.max(1.8, Math.min(8, width / 7 / Math.sqrt(places.length)));
  for (const node of [...at.keys()].sort((a, b) => values[a] - values[b])) {
    const fill = Number.isFinite(values[node]) ? palette[borders.findLastIndex((border) => border <= values[node])] : "#fff";
    const dot = add(svg, "circle", { cx: at[node][0], cy: at[node][1], r: radius, fill, stroke: SEASONAL, "stroke-width": radius / 8, "data-node": node });
    add(dot, "title", {}, `${data.names[node]}: ${short(values[node])}`);
  }
}

function drawFan() {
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
  if (!nodes.length) return;
  byId("picker").replaceChildren(...nodes.slice(0, 5000).map((node) => new Option(data.names[node], node)));
  drawFan();
}

function pick({ target }) {
  const node = target.dataset?.node;
  if (node === undefined) return;
  byId("search").value = "";
  listSensors();
  if (node >= 5000) byId("picker").add(new Option(data.names[node], node));
  byId("picker").value = node;
  drawFan();
  byId("coming").scrollIntoView({ behavior: "smooth" });
}

byId("search").addEventListener("input", listSensors);
byId("picker").addEventListener("change", drawFan);
byId("colouring")?.addEventListener("change", drawNetwork);
document.addEventListener("click", pick);
addEventListener("resize", () => [drawFan, drawErrors, drawNetwork].forEach((draw) => draw()));
[listSensors, drawErrors, drawNetwork].forEach((draw) => draw());
