#pragma once

#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "apps/mdp/readers/read_model.hpp"
#include "tests/apps/formats/test_files.hpp"

namespace triga::mdp {

struct Row {
  std::int64_t state = 0;
  std::map<std::int32_t, double> successors;
  double reward = 0;

  friend bool operator==(const Row&, const Row&) = default;
};
using Rows = std::vector<Row>;

std::ostream& operator<<(std::ostream& stream, const Row& row);

/// What a reader gave one rank, dense or sparse alike.
struct Recording {
  ModelShape shape;
  ModelInfo info;
  Rows rows;
  /// Of each row; empty if it has none.
  std::vector<std::string> names;
};

/// Reads one of `ranks` equal shares, and fails the test if the reader breaks the sink's contract.
Recording record(const ReadOptions& options, int rank = 0, int ranks = 1);

/// A sparse matrix in PETSc's binary form.
std::string petsc_matrix(int columns, const std::vector<std::map<std::int32_t, double>>& rows,
                         bool wide = false);

class ReaderTest : public test::FolderTest {
 protected:
  [[nodiscard]] Recording read(const std::string& name, ReadOptions options = {}) const;
  [[nodiscard]] std::string error_of(const std::string& name, const ReadOptions& options = {}) const;
  /// Writes each pair's first as the file `name`, and expects an error that holds its second.
  void expect_errors(const std::string& name, const Arrays& cases, const ReadOptions& options = {}) const;
  /// As `expect_errors`, for a file beside `model`.
  void expect_companion_errors(const std::string& model, const std::string& name, const Arrays& cases,
                               const ReadOptions& options = {}) const;
};

}  // namespace triga::mdp
