"use strict";
// Users' text reaches the page only as text nodes and canvas text, never as markup.

const { run, traces } = JSON.parse(document.getElementById("data").textContent);
const analysis = run.analysis;
const TICK = 1e-7;
const PALETTE = ["#4269d0", "#efb118", "#3ca951", "#ff725c", "#a463f2", "#6cc5b0", "#ff8ab7", "#9c6b4e", "#97bbf5"];
const WAITING = "#b9bec7";
const MESSAGE = "#7d8694";

const byId = (id) => document.getElementById(id);
const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const count = (number) => number.toLocaleString("en");

function scaled(value, step, units, first) {
  let unit = first;
  for (; value >= step && unit < units.length - 1; ++unit) value /= step;
  for (; value > 0 && value < 1 && unit > 0; --unit) value *= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}
const duration = (seconds) => scaled(seconds, 1000, ["ns", "µs", "ms", "s"], 3);
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], 0);

function element(tag, content, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

function swatch(colour) {
  const made = element("span", [], { className: "swatch" });
  made.style.background = colour;
  return made;
}

function fillTable(id, headings, rows, textColumns = 1) {
  const row = (tag, cells) =>
    element("tr", cells.map((cell, column) => element(tag, cell, { className: column < textColumns ? "text" : "" })));
  byId(id).append(row("th", headings), ...rows.map((cells) => row("td", cells)));
}

function canvasOf(id, height) {
  const canvas = byId(id);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

// The codelets that take longest get the first colours.
const codelets = [...new Set([...analysis.kernels.map((kernel) => kernel.codelet), ...traces.flatMap((trace) => trace.codelets)])];
const colourOf = (codelet) => PALETTE[codelet] ?? `hsl(${(codelet * 137.5) % 360} 45% 58%)`;

/** A lane holds the tasks of a worker, or the messages of a rank, in order of their start. */
function readLanes() {
  return traces.flatMap(({ tasks, messages, codelets: names }, rank) => {
    const prefix = traces.length > 1 ? `rank ${rank} ` : "";
    const lanes = run.workers.filter((worker) => worker.rank === rank).map((worker, number) => ({
      label: `${prefix}${worker.kind} ${number}`, start: [], end: [], waited: [], predicted: [], codelet: [],
    }));
    const numbers = names.map((name) => codelets.indexOf(name));
    for (let at = 0, time = 0; at < tasks.length; at += 6) {
      const lane = lanes[tasks[at]];
      time += tasks[at + 2];
      lane.codelet.push(numbers[tasks[at + 1]]);
      lane.start.push(time * TICK);
      lane.waited.push(tasks[at + 3] * TICK);
      lane.end.push((time + tasks[at + 4]) * TICK);
      lane.predicted.push(tasks[at + 5] * TICK);
    }
    const sent = { label: `${prefix}sends`, rank, start: [], end: [], target: [], bytes: [], longest: 0 };
    for (let at = 0, time = 0; at < messages.length; at += 4) {
      time += messages[at];
      sent.start.push(time * TICK);
      sent.end.push((time + messages[at + 1]) * TICK);
      sent.longest = Math.max(sent.longest, messages[at + 1] * TICK);
      sent.target.push(messages[at + 2]);
      sent.bytes.push(messages[at + 3]);
    }
    return messages.length > 0 ? [...lanes, sent] : lanes;
  });
}
const lanes = readLanes();
const taskLanes = lanes.filter((lane) => lane.codelet);

/** The first of a lane's events that may still be under way at `time`. */
function firstAt(lane, time) {
  let [low, high] = [0, lane.start.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lane.start[middle] < time - (lane.longest ?? 0)) low = middle + 1;
    else high = middle;
  }
  return Math.max(0, low - 1);
}

const gantt = {
  left: 16 + 7 * Math.max(...lanes.map((lane) => lane.label.length)),
  top: 22,
  laneHeight: lanes.length > 48 ? 13 : 26,
  from: 0,
  to: 1,

  width() { return Math.max(1, byId("gantt").clientWidth - this.left); },
  timeAt(x) { return this.from + ((x - this.left) / this.width()) * (this.to - this.from); },

  show(from, to) {
    [this.from, this.to] = [from, Math.max(to, from + 1e-6)];
    this.pending ||= requestAnimationFrame(() => this.draw());
  },

  zoom(factor, about = (this.from + this.to) / 2) {
    this.show(about - (about - this.from) * factor, about + (this.to - about) * factor);
  },

  draw() {
    this.pending = 0;
    const pen = canvasOf("gantt", this.top + lanes.length * this.laneHeight);
    this.drawAxis(pen);
    lanes.forEach((lane, row) => {
      const y = this.top + row * this.laneHeight;
      pen.fillStyle = themed("--text");
      pen.fillText(lane.label, 0, y + this.laneHeight / 2 + 3);
      this.drawLane(pen, lane, y + this.laneHeight - 3);
    });
  },

  drawAxis(pen) {
    const span = this.to - this.from;
    const rough = (span * 110) / this.width();
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    for (let mark = Math.ceil(this.from / step); mark * step < this.to; ++mark) {
      const x = this.left + ((mark * step - this.from) / span) * this.width();
      pen.fillStyle = themed("--line");
      pen.fillRect(x, 4, 1, this.top + lanes.length * this.laneHeight);
      pen.fillStyle = themed("--faint");
      const label = `${(mark * step).toFixed(Math.max(0, -Math.floor(Math.log10(step))))} s`;
      if (x + 4 + pen.measureText(label).width <= this.left + this.width()) pen.fillText(label, x + 4, 14);
    }
  },

  /** Adds up how much of each pixel each colour covers, so that the work of drawing does not grow with the tasks. */
  drawLane(pen, lane, bottom) {
    const width = this.width();
    const perSecond = width / (this.to - this.from);
    const covers = [];
    const cover = (colour, start, end) => {
      const [x0, x1] = [Math.max(0, (start - this.from) * perSecond), Math.min(width, (end - this.from) * perSecond)];
      const pixels = (covers[colour] ??= new Float32Array(width));
      // A gap keeps wide neighbours apart.
      const last = x1 - x0 > 5 ? x1 - 1 : x1;
      for (let x = Math.floor(x0); x < last; ++x) pixels[x] += Math.min(x + 1, last) - Math.max(x, x0);
    };
    for (let at = firstAt(lane, this.from); at < lane.start.length; ++at) {
      if (lane.codelet) cover(codelets.length, lane.start[at] - lane.waited[at], lane.start[at]);
      if (lane.start[at] > this.to) break;
      if (lane.end[at] > this.from) cover(lane.codelet?.[at] ?? 0, lane.start[at], lane.end[at]);
    }
    const stacked = new Float32Array(width);
    const height = this.laneHeight - 5;
    covers.forEach((pixels, colour) => {
      pen.fillStyle = !lane.codelet ? MESSAGE : colour < codelets.length ? colourOf(colour) : WAITING;
      pixels.forEach((share, x) => {
        const shown = Math.min(share, 1 - stacked[x]);
        stacked[x] += Math.max(0, shown);
        if (shown > 0) pen.fillRect(this.left + x, bottom - stacked[x] * height, 1, shown * height);
      });
    });
  },

  describe(x, y) {
    const lane = lanes[Math.floor((y - this.top) / this.laneHeight)];
    const [time, reach] = [this.timeAt(x), this.timeAt(x + 1)];
    for (let at = lane ? firstAt(lane, time) : 0; lane && lane.start[at] <= reach; ++at) {
      if (lane.end[at] < time) continue;
      const timing = `at ${lane.start[at].toFixed(6)} s, took ${duration(lane.end[at] - lane.start[at])}`;
      return lane.codelet
        ? `${lane.label}: ${codelets[lane.codelet[at]]} ${timing}; ${duration(lane.predicted[at])} was predicted`
        : `${size(lane.bytes[at])} from rank ${lane.rank} to rank ${lane.target[at]} ${timing}`;
    }
    return "Point at a task to see its times.";
  },
};

function showGantt() {
  const entries = [...codelets.map((name, number) => [name, colourOf(number)]), ["waiting for data", WAITING]];
  byId("legend").append(...entries.map(([name, colour]) => element("span", [swatch(colour), name])));
  const showAll = () => gantt.show(0, Math.max(run.seconds.total, ...lanes.map((lane) => lane.end.at(-1) ?? 0)));
  const showCompute = () => (analysis.seconds > 0 ? gantt.show(analysis.start, analysis.start + analysis.seconds) : showAll());
  byId("zoom-in").onclick = () => gantt.zoom(1 / 4);
  byId("zoom-out").onclick = () => gantt.zoom(4);
  byId("zoom-compute").onclick = showCompute;
  byId("zoom-all").onclick = showAll;
  const canvas = byId("gantt");
  canvas.onpointermove = (event) => {
    const shift = gantt.timeAt(0) - gantt.timeAt(event.movementX);
    if (event.buttons) gantt.show(gantt.from + shift, gantt.to + shift);
    else byId("pointed").textContent = gantt.describe(event.offsetX, event.offsetY);
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    gantt.zoom(Math.exp(event.deltaY / 200), gantt.timeAt(event.offsetX));
  };
  addEventListener("resize", () => gantt.zoom(1));
  showCompute();
}

function showSummary() {
  document.title = byId("title").textContent = `triga ${run.command}`;
  byId("command").textContent = run.command_line;
  const tasks = run.workers.reduce((sum, worker) => sum + worker.tasks, 0);
  const figures = [
    ["in all", duration(run.seconds.total)], ["computing", duration(run.seconds.compute)],
    ["lower bound", duration(analysis.lower_bound_seconds)], ["idle", percent(analysis.idle_share)],
    ["tasks", count(tasks)], ["workers", run.workers.length], ["ranks", run.ranks], ["scheduler", run.scheduler],
  ];
  byId("figures").append(...figures.map(([name, value]) => element("div", [element("b", `${value}`), name])));
  const notes = [[element("b", `${analysis.limit[0].toUpperCase()}${analysis.limit.slice(1)}. `), analysis.explanation]];
  const phases = ["read", "prepare", "write"].filter((phase) => run.seconds[phase] > 0.1 * run.seconds.total);
  if (phases.length > 0) notes.push(`Beside computing: ${phases.map((phase) => `${phase} ${duration(run.seconds[phase])}`).join(", ")}.`);
  const dropped = traces.reduce((sum, trace) => sum + trace.dropped, 0);
  if (dropped > 0) notes.push(`The last ${count(dropped)} events were not kept, so this page shows only the start of the run.`);
  byId("limit").append(...notes.map((note) => element("p", note)));
}

function showWorkers() {
  const ofTime = (seconds) => percent(analysis.seconds > 0 ? seconds / analysis.seconds : 0);
  const most = Math.max(...analysis.workers.map((worker) => worker.share), 1e-9);
  const rows = analysis.workers.map((worker, index) => {
    const bar = element("span", [], { className: "bar" });
    bar.style.width = `${(120 * worker.share) / most}px`;
    const idle = analysis.seconds - worker.compute_seconds - worker.host_seconds - worker.waiting_seconds;
    return [taskLanes[index].label, run.workers[index].name, [bar, percent(worker.share)], count(worker.tasks),
      ofTime(worker.compute_seconds), ofTime(worker.host_seconds), ofTime(worker.waiting_seconds), ofTime(Math.max(0, idle))];
  });
  fillTable("workers", ["Worker", "Device", "Share of the work", "Tasks", "Computing", "Files", "Waiting for data", "Idle"], rows, 3);
}

function showTransfers() {
  const moved = run.bytes_moved;
  const rows = [["Between host and devices", size(moved.device), "", ""], ["To and from disk", size(moved.disk), "", ""],
    ["Between ranks", size(moved.network), "", ""]];
  for (const lane of lanes.filter((each) => each.target)) {
    const times = lane.start.map((start, at) => lane.end[at] - start).sort((a, b) => a - b);
    rows.push([`Sent by rank ${lane.rank}`, size(lane.bytes.reduce((sum, bytes) => sum + bytes)), count(times.length),
      duration(times[times.length >> 1])]);
  }
  fillTable("transfers", ["Way", "Bytes", "Messages", "Median time"], rows);
}

function showPredictions() {
  const rows = analysis.kernels.map((kernel) => [[swatch(colourOf(codelets.indexOf(kernel.codelet))), kernel.codelet], kernel.kind,
    count(kernel.tasks), duration(kernel.predicted_seconds), duration(kernel.seconds), percent(kernel.typical_error)]);
  fillTable("kernels", ["Codelet", "Device", "Tasks", "Predicted", "Measured", "Median error"], rows, 2);

  const mostPoints = 20000;
  const stride = Math.ceil(taskLanes.reduce((sum, lane) => sum + lane.start.length, 0) / mostPoints) | 1;
  const points = taskLanes.flatMap((lane) => lane.start.flatMap((start, at) => (at % stride > 0 ? [] : [
    { x: Math.log10(Math.max(TICK, lane.end[at] - start)), y: Math.log10(Math.max(TICK, lane.predicted[at])), codelet: lane.codelet[at] }])));
  if (points.length === 0) return;
  const low = Math.floor(points.reduce((least, { x, y }) => Math.min(least, x, y), Infinity));
  const high = Math.ceil(points.reduce((most, { x, y }) => Math.max(most, x, y), low + 1));
  const [left, side] = [56, 270];
  const along = (power) => ((power - low) / (high - low)) * side;
  const pen = canvasOf("scatter", side + 60);
  pen.translate(left, side + 24);
  for (let power = low; power <= high; ++power) {
    pen.fillStyle = themed("--line");
    pen.fillRect(along(power), -side, 1, side);
    pen.fillRect(0, -along(power), side, 1);
    pen.fillStyle = themed("--faint");
    pen.fillText(duration(10 ** power), -left, 4 - along(power));
    if ((power - low) % 2 === 0) pen.fillText(duration(10 ** power), along(power) - 20, 16);
  }
  pen.fillText("predicted", -left, -side - 12);
  pen.fillText("measured", side - 56, 32);
  pen.strokeStyle = themed("--faint");
  pen.stroke(new Path2D(`M0 0L${side} ${-side}`));
  pen.globalAlpha = 0.5;
  for (const { x, y, codelet } of points) {
    pen.fillStyle = colourOf(codelet);
    pen.fillRect(along(x) - 1.5, -along(y) - 1.5, 3, 3);
  }
}

showSummary();
showGantt();
showWorkers();
showTransfers();
showPredictions();
