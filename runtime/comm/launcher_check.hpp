#pragma once

#include <optional>

namespace triga::detail {

/// Whether MPI should be started: a launcher has started this process, and MPI can talk to it. Throws
/// `InputError` if it cannot, and the launcher has started others too.
bool is_rank_of_launcher();

/// Throws `InputError` if MPI has found fewer processes than the launcher has started. Each would otherwise
/// do the whole run, and write the same files.
void require_whole_job(int found);

/// Which process speaks for the job if there are no `Ranks`.
bool is_first_of_launcher();

/// A place among those who share something.
struct Claim {
  int position = 0;
  int claimants = 1;
};

/// This process among all that the launcher started on its node, whether or not they are in our communicator.
std::optional<Claim> place_in_job();

}  // namespace triga::detail
