#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace triga::detail {

std::optional<std::string> variable(const char* name);
/// The whole number that a variable holds, or -1.
int number_in(const char* name);

/// Settings that StarPU, MPI and the drivers take only from the environment. They last as long as this
/// object.
class Environment {
 public:
  Environment() = default;
  ~Environment() { restore(); }
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  /// A default of ours: a value that the user has set wins.
  void suggest(const char* name, const std::string& value);
  /// What the user asked for with an option, which wins over the environment.
  void impose(const char* name, const std::string& value);
  /// Puts back what the settings so far have replaced.
  void restore();

 private:
  std::vector<std::pair<std::string, std::optional<std::string>>> previous_;
};

}  // namespace triga::detail
