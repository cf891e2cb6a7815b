#pragma once

#include <filesystem>

/// Keeps a run from replacing a file that it reads. `File::open` and `OutputFile` report here by themselves,
/// so whichever of the two comes second throws `InputError`. Any thread may call these.
namespace triga::io {

/// While one lives, the process remembers what it reads and what it is to replace. Without one nothing is
/// checked, since a program may well read a file in one call and replace it in the next. One that is made
/// within another knows what that does, and forgets only the rest.
class RunFiles {
 public:
  RunFiles();
  ~RunFiles();
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
};

/// For a file that is read without `File::open`, or only later, or only by another rank.
void note_input(const std::filesystem::path& path);

/// `file` will be replaced or deleted, in writing what the user knows as `output`.
void note_replacement(const std::filesystem::path& file, const std::filesystem::path& output);

/// Lets `output` replace inputs. Throws `InputError` after `note_repetition`.
void permit_update(const std::filesystem::path& output);

/// The same command will run again, and must find the same inputs.
void note_repetition();

/// Whether both lead to one file through any links, or would once it is written.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Reserves a path for one output. Once released it may be claimed again, but only in the same spelling.
void claim_output(const std::filesystem::path& path);
void release_output(const std::filesystem::path& path);

/// While one lives, what this thread opens is no input. It is for finding out what an output would replace.
class Inspection {
 public:
  Inspection();
  ~Inspection();
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

 private:
  bool was_inspecting_;
};

}  // namespace triga::io
