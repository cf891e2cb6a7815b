#include <fmt/core.h>

#include <map>

#include "apps/gemm/files/tiles_manifest.hpp"
#include "apps/gemm/plan/plan.hpp"
#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"
#include "runtime/io/run_files.hpp"

// The batch systems do not unquote their directives, so no path appears in one: logs have fixed names, in the
// folder from which a script is submitted.

namespace triga::gemm {
namespace {

namespace fs = std::filesystem;

/// One word for a POSIX shell, whatever it holds.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char character : text) word += character == '\'' ? "'\\''" : std::string(1, character);
  return word + "'";
}

std::string quoted_path(const fs::path& path) {
  return shell_word(fs::absolute(path).native());
}

void make_empty_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(io::cannot_write(folder, error.message()));
  if (fs::is_empty(folder)) return;
  throw InputError(folder.string() +
                   ": is not empty, and parts of another plan must not be joined with this one's; "
                   "give a new folder");
}

class ScriptWriter {
 public:
  ScriptWriter(const ScriptOptions& options, Precision precision, double seconds)
      : options_(options),
        is_slurm_(options.batch_system == "slurm"),
        precision_(precision == Precision::float32 ? "single" : "double"),
        // A job that is killed at its limit costs more than a generous limit does.
        minutes_(static_cast<std::int64_t>(std::min(4 * seconds / 60, 5e5)) + 30) {}

  [[nodiscard]] std::string triga(const std::string& arguments, const Node& node) const {
    return fmt::format("{} {} --precision {} --memory {}M{} \"$@\"\n", quoted_path(options_.program),
                       arguments, precision_, node.budget() >> 20,
                       node.cores ? fmt::format(" --cpus {}", *node.cores) : "");
  }

  void write_job(const std::string& name, const Node& node, const std::string& commands) const {
    std::string directives;
    for (const std::string& directive :
         is_slurm_ ? slurm_directives(name, node) : pbs_directives(name, node)) {
      directives += fmt::format("#{} {}\n", is_slurm_ ? "SBATCH" : "PBS", directive);
    }
    write(name, directives, commands);
  }

  /// Jobs wait for earlier ones to end in any way, so that the last can say what is missing.
  void write_submit(bool prepares, std::size_t jobs) const {
    const char* submit =
        is_slurm_ ? "sbatch --parsable ${2:+--dependency=afterany$2}" : "qsub ${2:+-W depend=afterany$2}";
    std::string commands = fmt::format(
        "# submit SCRIPT EARLIER prints the new job's number.\n"
        "submit() {{\n  id=$({} \"$1\") || exit\n  echo \"$1 is job ${{id%;*}}\" >&2\n  echo "
        "\"${{id%;*}}\"\n}}\n"
        "prepared={}\njobs=\n",
        submit, prepares ? ":$(submit prepare.sh '')" : "");
    for (std::size_t job = 0; job < jobs; ++job) {
      commands += fmt::format("jobs=$jobs:$(submit job-{}.sh \"$prepared\")\n", job);
    }
    write("submit", "", commands + "submit join.sh \"${jobs:-$prepared}\"\n");
  }

 private:
  [[nodiscard]] std::vector<std::string> slurm_directives(const std::string& name, const Node& node) const {
    std::vector<std::string> lines{
        "--job-name=triga-" + name,
        "--output=" + name + ".log",
        "--nodes=1 --ntasks=1",
        node.cores ? fmt::format("--cpus-per-task={}", *node.cores) : "--exclusive",
        fmt::format("--mem={}M", node.memory >> 20),
        fmt::format("--time={}", minutes_)};
    if (!options_.takes_any_node) lines.push_back("--nodelist=" + node.name);
    if (!node.queue.empty()) lines.push_back("--partition=" + node.queue);
    lines.insert(lines.end(), options_.directives.begin(), options_.directives.end());
    return lines;
  }

  [[nodiscard]] std::vector<std::string> pbs_directives(const std::string& name, const Node& node) const {
    std::vector<std::string> lines{"-N triga-" + name, "-j oe", "-o " + name + ".log",
                                   fmt::format("-l select=1:mem={}mb{}{}", node.memory >> 20,
                                               node.cores ? fmt::format(":ncpus={}", *node.cores) : "",
                                               options_.takes_any_node ? "" : ":host=" + node.name),
                                   fmt::format("-l walltime={}:{:02}:00", minutes_ / 60, minutes_ % 60)};
    if (!node.cores) lines.emplace_back("-l place=excl");
    if (!node.queue.empty()) lines.push_back("-q " + node.queue);
    lines.insert(lines.end(), options_.directives.begin(), options_.directives.end());
    return lines;
  }

  void write(const std::string& name, const std::string& directives, const std::string& commands) const {
    io::OutputFile script(options_.folder / (name + ".sh"));
    io::File::create(script.temporary(), script.path())
        .append(fmt::format("#!/bin/sh\n{}set -eu\ncd {}\n{}", directives, quoted_path(options_.folder),
                            commands));
    fs::permissions(script.temporary(), fs::perms::owner_exec, fs::perm_options::add);
    script.commit();
  }

  const ScriptOptions& options_;
  bool is_slurm_;
  const char* precision_;
  std::int64_t minutes_;
};

std::string name_missing_parts(std::size_t jobs) {
  return fmt::format(
      "missing=0\njob=0\n"
      "while [ \"$job\" -lt {} ]; do\n"
      "  if [ ! -e \"parts.tiles/job-$job.npy\" ]; then\n"
      "    echo \"parts.tiles/job-$job.npy is missing; run job-$job.sh again, and then join.sh\" >&2\n"
      "    missing=1\n  fi\n  job=$((job + 1))\ndone\n"
      "[ \"$missing\" -eq 0 ] || exit 1\n",
      jobs);
}

}  // namespace

void write_scripts(const Problem& problem, const Operands& operands, const Output& output,
                   const Cluster& cluster, const Assignment& assignment, double seconds,
                   const ScriptOptions& options) {
  for (const char* own : {"", "a.npy", "b.npy", "c.npy", "parts.tiles"}) {
    if (io::is_same_file(options.folder / own / "", output.path / ""))
      throw InputError(output.path.string() + ": the jobs use this name; results need a file of their own");
  }
  make_empty_folder(options.folder);
  make_empty_folder(options.folder / "parts.tiles");
  const ScriptWriter writer(options, operands.precision, seconds);
  const Node& fastest = *std::ranges::max_element(cluster.nodes, {}, &Node::gflops);

  // Every job would otherwise parse all of the text.
  std::string preparation;
  std::map<std::string, std::string> converted;
  const auto input = [&](const Matrix& matrix, const std::string& copy) {
    if (!matrix.is_text) return quoted_path(matrix.name);
    if (converted.try_emplace(matrix.name, copy).second) {
      preparation +=
          writer.triga(fmt::format("convert {} {} --fortran-order", quoted_path(matrix.name), copy), fastest);
    }
    return converted.at(matrix.name);
  };
  std::string product = "gemm " + input(operands.a, "a.npy");
  product += fmt::format(" {} --alpha={}", input(operands.b, "b.npy"), problem.alpha);
  if (operands.c) product += fmt::format(" --beta={} --c {}", problem.beta, input(*operands.c, "c.npy"));
  if (problem.transpose_a) product += " --transpose-a";
  if (problem.transpose_b) product += " --transpose-b";
  if (!preparation.empty()) writer.write_job("prepare", fastest, preparation);

  TilesManifest parts{.whole = {operands.a.whole().rows, operands.b.whole().columns}};
  for (const Job& job : assignment.jobs) {
    const std::string name = fmt::format("job-{}", parts.slices.size());
    const auto [rows, columns] =
        parts.slices.emplace_back(TilesManifest::Slice{job.slice, name + ".npy"}).block;
    const std::string arguments =
        fmt::format("{} --rows {}:{} --columns {}:{} -o parts.tiles/{}.npy", product, rows.begin, rows.end,
                    columns.begin, columns.end, name);
    writer.write_job(name, cluster.nodes[job.node],
                     "exec " + writer.triga(arguments, cluster.nodes[job.node]));
  }
  parts.write(options.folder / "parts.tiles");

  std::string join = "convert parts.tiles " + quoted_path(output.path);
  if (output.fortran_order) join += " --fortran-order";
  if (output.slice_size > 0) join += fmt::format(" --slice-size {}", output.slice_size);
  writer.write_job("join", fastest,
                   name_missing_parts(parts.slices.size()) + "exec " + writer.triga(join, fastest));
  writer.write_submit(!preparation.empty(), parts.slices.size());
}

}  // namespace triga::gemm
