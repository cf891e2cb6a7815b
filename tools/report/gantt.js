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
