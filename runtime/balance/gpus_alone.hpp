#pragma once

#include <cstdint>

#include "runtime/balance.hpp"

namespace triga {

/// While this lives, cores get only the tasks that no accelerator can take, if by the models they would add
/// little to this rank's GPUs. It is for a graph whose many small tasks use large tiles: an idle core always
/// seems to end one sooner, and the tile then crosses the bus twice.
class GpusAlone {
 public:
  /// It does nothing unless `kept_bytes` fit on the GPUs, or if the user chose another scheduler.
  GpusAlone(Runtime& runtime, const TypicalTask& task, std::int64_t kept_bytes = 0);
  ~GpusAlone();
  GpusAlone(const GpusAlone&) = delete;
  GpusAlone& operator=(const GpusAlone&) = delete;

 private:
  detail::Engine& engine_;
};

}  // namespace triga
