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
