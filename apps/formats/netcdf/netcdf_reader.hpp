#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace triga::formats {

/// Goes by the content, and by the name if the file is too short to tell.
bool is_netcdf(const std::filesystem::path& path);

/// A NetCDF file of any format. Whatever goes wrong is an `InputError` that names the file.
class NetcdfReader {
 public:
  struct Attribute {
    std::string name;
    int type = 0;
    /// It has one of these two.
    std::string text;
    std::vector<double> numbers;
  };

  struct Variable {
    int id = 0;
    int type = 0;
    std::string name;
    std::vector<std::string> dimensions;
    std::vector<std::int64_t> shape;
    std::vector<Attribute> attributes;

    /// Null if it has none of that name. Capitals are ignored, unless two names differ only in them.
    [[nodiscard]] const Attribute* attribute(std::string_view wanted) const;
    /// These two are empty if there is no such attribute. Numbers may have been written as text.
    [[nodiscard]] std::string text(std::string_view wanted) const;
    [[nodiscard]] std::vector<double> numbers(std::string_view wanted) const;
  };

  explicit NetcdfReader(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Those that hold numbers.
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
  /// The others, of which only the attributes can be read.
  [[nodiscard]] const std::vector<Variable>& other_variables() const { return other_variables_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const Variable* find(std::string_view name) const;
  /// Throws, listing the variables, if there is none of that name.
  [[nodiscard]] const Variable& variable(std::string_view name) const;

  /// Reads a block and unpacks it as CF prescribes. Values that are marked as missing become NaN; an infinite
  /// one is an error.
  void read(const Variable& variable, std::span<const std::int64_t> first,
            std::span<const std::int64_t> counts, std::span<double> values) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] Attribute read_attribute(int variable, int index) const;
  void check(int status, std::string_view subject) const;

  std::string name_;
  int id_ = -1;
  std::shared_ptr<void> closer_;
  std::vector<Variable> variables_;
  std::vector<Variable> other_variables_;
  std::map<std::string, std::size_t, std::less<>> index_of_name_;
};

}  // namespace triga::formats
