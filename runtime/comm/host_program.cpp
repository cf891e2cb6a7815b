#include "runtime/comm/host_program.hpp"

#include <starpu_mpi.h>

#include <utility>

#include "runtime/error.hpp"
#include "runtime/support/environment.hpp"

namespace triga::detail {
namespace {

/// `MPI_Finalize` begins by deleting the attributes of `MPI_COMM_SELF`, while MPI still works.
int draining_key() {
  static const int key = [] {
    const auto drain = [](MPI_Comm /*self*/, int /*key*/, void* tasks, void* /*state*/) {
      starpu_mpi_wait_for_all(*static_cast<MPI_Comm*>(tasks));
      return MPI_SUCCESS;
    };
    int made = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drain, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

bool has_mpi_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

MPI_Comm checked(Communicator communicator) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0 || has_mpi_ended())
    throw Error("a communicator can be given only between MPI_Init_thread and MPI_Finalize");
  MPI_Comm given = MPI_Comm_f2c(communicator.fortran_handle);
  // Open MPI gives a null pointer for a number that names nothing.
  if (given == MPI_COMM_NULL || given == MPI_Comm{})
    throw Error("the communicator is null; only the processes within one may start Triga on it");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(given, &joins_two_groups);
  if (joins_two_groups != 0) throw Error("an intercommunicator cannot be used; merge it first");
  return given;
}

void drain_at_finalize(const MPI_Comm& tasks) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  MPI_Comm_set_attr(MPI_COMM_SELF, draining_key(), const_cast<MPI_Comm*>(&tasks));
}

void forget_at_finalize() {
  MPI_Comm_delete_attr(MPI_COMM_SELF, draining_key());
}

std::optional<Claim> place_in_job() {
  for (const auto& [position, count] : {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}}) {
    const Claim claim{number_in(position), number_in(count)};
    if (claim.position >= 0 && claim.position < claim.claimants) return claim;
  }
  return std::nullopt;
}

}  // namespace triga::detail
