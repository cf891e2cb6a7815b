#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gemm/multiply.hpp"

// Asynchronous multi-node execution (AMNE): C is cut into slices, and each is an independent job of a batch
// system. The jobs share only the file system.

namespace triga::gemm {

struct Node {
  std::string name;
  /// What a job may use there.
  std::int64_t memory = 0;
  double gflops = 0;
  /// Without them, a job takes the whole node.
  std::optional<std::int64_t> cores;
  std::string queue;

  /// The part of `memory` for tiles, which leaves room for the program and for files' pages.
  [[nodiscard]] std::int64_t budget() const { return (memory - (std::int64_t{150} << 20)) / 10 * 8; }
};

/// Throws `InputError`, with the line.
std::vector<Node> read_nodes(const std::filesystem::path& path);

struct Cluster {
  std::vector<Node> nodes;
  /// Bytes per second between the file system and one node, and all of them together.
  double node_bandwidth = 0x1p30;
  double total_bandwidth = 0x1p33;
  /// Between the starts of one job and the next.
  double launch_seconds = 1;
};

inline constexpr std::array<std::string_view, 5> assignment_names{"single", "uniform", "non-uniform",
                                                                  "optimal", "non-uniform-optimal"};

struct Job {
  /// A position in the cluster's list.
  std::size_t node = 0;
  Block slice;
  /// From the launch of the first job to the end of this one.
  double seconds = 0;
};

struct Assignment {
  std::string_view name;
  std::vector<Job> jobs;
  /// The predicted time until the last job ends.
  double seconds = 0;
};

/// One for each of `assignment_names`. The slices of each cover C exactly once, and none is empty.
std::vector<Assignment> assign_slices(const Shape& shape, Precision precision, const Cluster& cluster);

/// The predicted time of the steps before and after the jobs, which is the same for every assignment.
double predict_conversions(const Operands& operands, const Output& output, const Cluster& cluster);

struct ScriptOptions {
  /// It must be new or empty.
  std::filesystem::path folder;
  /// "slurm" or "pbs".
  std::string batch_system = "slurm";
  std::filesystem::path program;
  /// Further lines for the batch system, such as an account.
  std::vector<std::string> directives;
  /// Otherwise each job asks for its node by name.
  bool takes_any_node = false;
};

/// Writes a script for each job, for the conversion of each text input, for joining the parts, and one that
/// submits them all. No step is predicted to take longer than `seconds`.
void write_scripts(const Problem& problem, const Operands& operands, const Output& output,
                   const Cluster& cluster, const Assignment& assignment, double seconds,
                   const ScriptOptions& options);

}  // namespace triga::gemm
