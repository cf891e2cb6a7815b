#include "runtime/machine/launcher_binding.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <sstream>
#include <string_view>

#include "runtime/comm/processes.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

/// One such as `ppr:1:node` only says which node gets a rank.
bool mapping_binds(std::string policy) {
  std::ranges::transform(policy, policy.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return mentions(policy,
                  {"pe=", "pe-list", "file", "hwthread", "core", "cache", "numa", "socket", "package"});
}

/// Of an MCA parameter, or of a flag without its dashes.
bool setting_binds(std::string name, const std::string& value) {
  std::ranges::replace(name, '-', '_');
  if (name == "map_by" || name.ends_with("mapping_policy")) return mapping_binds(value);
  return name == "rf" || name == "rankfile" || name == "orte_rankfile" ||
         mentions(name, {"bind_to", "binding_policy", "cpu_set", "cpu_list", "cpus_per_", "rank_file",
                         "bycore", "bysocket", "persocket"});
}

/// Version 4 passes its flags on as variables.
bool do_variables_bind() {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    const std::size_t prefix = std::string_view("OMPI_MCA_").size();
    const std::size_t equals = setting.find('=');
    if ((setting.starts_with("OMPI_MCA_") || setting.starts_with("PRTE_MCA_")) && equals != setting.npos &&
        setting_binds(setting.substr(prefix, equals - prefix), setting.substr(equals + 1)))
      return true;
  }
  return false;
}

/// Version 5 leaves no trace of them but its own command line.
bool do_flags_bind(pid_t launcher) {
  const auto words = command_line_of(launcher);
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (!word.starts_with('-') && !words[index - 1].ends_with("mca")) continue;
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::size_t start = std::min(word.find_first_not_of('-'), equals);
    const std::string next = index + 1 < words.size() ? words[index + 1] : "";
    if (setting_binds(word.substr(start, equals - start),
                      equals < word.size() ? word.substr(equals + 1) : next))
      return true;
  }
  return false;
}

/// Such a program may choose the very core that the launcher had.
bool does_command_bind() {
  constexpr auto binders =
      std::to_array<std::string_view>({"taskset", "numactl", "hwloc-bind", "likwid-pin"});
  std::istringstream words(variable("OMPI_COMMAND").value_or("") + ' ' + variable("OMPI_ARGV").value_or(""));
  for (std::string word; words >> word;) {
    if (std::ranges::count(binders, std::filesystem::path(word).filename().string()) > 0) return true;
  }
  return false;
}

/// A whole NUMA node or package; or the core whose number is the rank's on its node.
bool has_default_shape(const Topology& topology, const LauncherBinding& binding, int position) {
  for (const auto type : {HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE}) {
    if (std::ranges::count(topology.parts(type), binding.own) > 0) return true;
  }
  for (const auto type : {HWLOC_OBJ_CORE, HWLOC_OBJ_PU}) {
    auto parts = topology.parts(type);
    const auto is_own = [&] { return position < std::ssize(parts) && parts[position] == binding.own; };
    if (is_own()) return true;
    // Releases differ in whether they count the cores that the launcher itself may not use.
    std::erase_if(parts, [&](const Slot& part) { return !std::ranges::includes(binding.launchers, part); });
    if (is_own()) return true;
  }
  return false;
}

}  // namespace

LauncherBinding inspect_binding(const Topology& topology, const Job& job) {
  std::optional<TaskProcess> process;
  if (job.starter != Job::Starter::none) process = find_task_process();
  LauncherBinding binding{
      .own = topology.binding_of(getpid()),
      .launchers = topology.binding_of(process ? std::optional(process->launcher) : std::nullopt)};
  if (job.starter != Job::Starter::open_mpi) return binding;
  binding.is_requested =
      do_variables_bind() || does_command_bind() || do_flags_bind(process.value_or(TaskProcess{}).launcher);
  // Judged once, since the threads of a runtime add to the process's binding.
  static const bool looks_default =
      (variable("OMPI_MCA_orte_bound_at_launch") || variable("PRTE_LAUNCHED")) &&
      (!process || topology.binding_of(process->task) == binding.own) &&
      has_default_shape(topology, binding, job.place.value_or(Claim{}).position);
  binding.looks_default = looks_default;
  return binding;
}

}  // namespace triga::detail
