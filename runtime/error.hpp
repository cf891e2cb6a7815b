#pragma once

#include <stdexcept>

namespace triga {

/// The run failed, or the problem has no answer. The program exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad usage or input. The message names the file, the place and the cause. The program exits with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The run was asked to stop, and did so before it had an answer.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace triga
