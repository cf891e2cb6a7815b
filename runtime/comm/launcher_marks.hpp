#pragma once

#include <array>

namespace triga::detail {

/// The variables by which a process knows that `mpirun` or `srun` started it as a rank.
inline constexpr std::array launcher_marks{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_SIZE"};

}  // namespace triga::detail
