#include "runtime/comm/host_program.hpp"

#include "runtime/error.hpp"

namespace triga::detail {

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

}  // namespace triga::detail
