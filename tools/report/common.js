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
