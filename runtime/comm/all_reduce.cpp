#include "runtime/all_reduce.hpp"

#include <array>
#include <bit>

#include "runtime/comm/rank_communicator.hpp"

namespace triga::detail {

// Recursive doubling. MPI_Allreduce takes no values that change their length, and promises no tree.
std::string all_reduce_bytes(Ranks& ranks, std::string mine, const CombineBytes& combine) {
  ranks.check();
  RankCommunicator& communicator = ranks.communicator();
  const auto parcel_for = [&](int rank) { return std::array{RankCommunicator::Parcel{rank, mine}}; };
  const auto swap_with = [&](int rank) {
    return std::move(communicator.trade(parcel_for(rank), std::array{rank}).front());
  };
  // The first ranks pair up, and the odd one acts for both, which leaves a power of two.
  const int places = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks.count())));
  const int pairs = ranks.count() - places;
  const int rank = ranks.rank();
  const bool is_paired = rank < 2 * pairs;
  if (is_paired && rank % 2 == 0) return swap_with(rank + 1);
  if (is_paired) mine = combine(communicator.trade({}, std::array{rank - 1}).front(), mine);

  const int place = is_paired ? rank / 2 : rank - pairs;
  for (int distance = 1; distance < places; distance *= 2) {
    const int other = place ^ distance;
    const std::string theirs = swap_with(other < pairs ? 2 * other + 1 : other + pairs);
    mine = other < place ? combine(theirs, mine) : combine(mine, theirs);
  }
  if (is_paired) communicator.trade(parcel_for(rank - 1), {});
  return mine;
}

}  // namespace triga::detail
