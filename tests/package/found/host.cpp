// An MPI program that lends some of its processes to Triga: host SCENARIO [FLAG...]. Each prints lines of
// JSON.

#include <mpi.h>
#include <sched.h>

#include <cstdio>
#include <string>

#include "runtime/grid_field.hpp"
#include "shift.hpp"
#include "tools/cli/program.hpp"

using namespace triga;
using cli::Json;

namespace {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void print(Json line) {
  line["world_rank"] = world_rank();
  std::puts(line.dump().c_str());
  std::fflush(stdout);
}

std::vector<int> own_threads() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> threads;
  for (int thread = 0; thread < CPU_SETSIZE; ++thread) {
    if (CPU_ISSET(thread, &set)) threads.push_back(thread);
  }
  return threads;
}

/// A ring of the numbers from 0, which each step moves on by a cell and doubles.
struct Ring {
  explicit Ring(Runtime& runtime) : grid(runtime, GridShape{1, {cells, 1, 1}}, 1) {
    std::vector<double> values;
    for (int cell = 0; cell < cells; ++cell) values.push_back(cell);
    now.store(Box::of({cells, 1, 1}), values);
  }

  void advance(int steps) {
    for (int step = 0; step < steps; ++step) {
      now.exchange_halos();
      for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
        const GridTile& tile = grid.tiles()[index];
        grid.runtime().submit(shift.over(tile.cells.size()), update(next[index]), read(now[index]),
                              tile.first());
      }
      std::swap(now, next);
    }
  }

  [[nodiscard]] std::vector<double> values() const { return now.gather(Box::of({cells, 1, 1})); }

  static constexpr int cells = 12;
  TiledGrid grid;
  GridField<double> now{grid};
  GridField<double> next{grid};
};

/// Ranks are numbered against the world's order, so that one taken for the other shows.
MPI_Comm split(int colour) {
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, -world_rank(), &group);
  return group;
}

std::shared_ptr<Ranks> ranks_of(MPI_Comm group) {
  return std::make_shared<Ranks>(Communicator{MPI_Comm_c2f(group)});
}

void run_ring(const std::shared_ptr<Ranks>& ranks, int steps) {
  Json line{{"steps", steps}, {"rank", ranks->rank()}, {"count", ranks->count()}, {"before", own_threads()}};
  {
    Runtime runtime({.devices = {DeviceKind::cpu}}, ranks);
    Ring ring(runtime);
    ring.advance(steps);
    line["values"] = ring.values();
    const RankStatistics mine = runtime.statistics().at(ranks->rank());
    for (const WorkerStatistics& worker : mine.workers) line["workers"].push_back(worker.threads);
    line["memory_share"] = static_cast<double>(mine.memory_budget) / static_cast<double>(mine.node_memory);
  }
  line["after"] = own_threads();
  print(line);
}

/// Three runtimes, beside a receive of the program's own that would take any message of theirs.
void run_group(MPI_Comm group, int steps) {
  int stolen = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&stolen, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, group, &request);
  const auto ranks = ranks_of(group);
  run_ring(ranks, steps);
  run_ring(ranks, steps + 1);
  run_ring(ranks_of(group), steps + 2);
  MPI_Test(&request, &stolen, MPI_STATUS_IGNORE);
  if (stolen != 0) MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void run_as_program(MPI_Comm group, int count, char** words) {
  cli::Program program{.name = "ring"};
  program.run = [](Runtime& runtime) -> cli::Report {
    if (world_rank() == 1) throw InputError("no ring on this rank");
    Ring ring(runtime);
    ring.advance(5);
    print({{"steps", 5}, {"values", ring.values()}});
    return {};
  };
  print({{"status", cli::run_program(program, count, words, Communicator{MPI_Comm_c2f(group)})}});
}

void print_refusal(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    std::puts(Json{{"refused", error.what()}}.dump().c_str());
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string scenario = words[1];
  if (scenario == "misuse") print_refusal([] { const Ranks early(Communicator{0}); });
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, scenario == "misuse" ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE,
                  &provided);
  const int rank = world_rank();

  if (scenario == "outsider") {
    const MPI_Comm group = split(rank == 0 ? MPI_UNDEFINED : 0);
    if (group != MPI_COMM_NULL) run_group(group, 3);
  } else if (scenario == "groups") {
    run_group(split(rank % 2), rank % 2 == 0 ? 3 : 20);
  } else if (scenario == "program") {
    run_as_program(split(rank % 2), count - 1, words + 1);
  } else if (scenario == "misuse") {
    print_refusal([] { ranks_of(MPI_COMM_NULL); });
    print_refusal([] { ranks_of(MPI_COMM_WORLD); });
  } else if (scenario == "late") {
    // The communicator is freed, and MPI ended, while the runtime lives and has messages under way.
    MPI_Comm group = split(0);
    Runtime runtime({}, ranks_of(group));
    MPI_Comm_free(&group);
    Ring ring(runtime);
    ring.advance(3);
    print({{"steps", 3}, {"values", ring.values()}});
    ring.advance(50);
    MPI_Finalize();
    return 0;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
