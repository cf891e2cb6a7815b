#include "runtime/support/environment.hpp"

#include <charconv>
#include <cstdlib>

namespace triga::detail {

// The environment changes only while no worker runs.
// NOLINTBEGIN(concurrency-mt-unsafe)

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

int number_in(const char* name) {
  const std::string text = variable(name).value_or("");
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void Environment::restore() {
  for (; !previous_.empty(); previous_.pop_back()) {
    const auto& [name, value] = previous_.back();
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
}

void Environment::suggest(const char* name, const std::string& value) {
  if (!variable(name)) impose(name, value);
}

void Environment::impose(const char* name, const std::string& value) {
  previous_.emplace_back(name, variable(name));
  setenv(name, value.c_str(), 1);
}

// NOLINTEND(concurrency-mt-unsafe)

}  // namespace triga::detail
