#pragma once

#include <span>
#include <vector>

#include "apps/solve/sparse_types.hpp"
#include "runtime/tiled_vector.hpp"

namespace triga::solve::decomposition {

using Vector = TiledVector<double>;

/// Where the items of a vector lie among ranks and tiles. Each rank has a run of subdomains. A subdomain's
/// items keep their order, in neighbouring *slots* that start a block. The slots between hold zeros.
class Layout {
 public:
  /// For a task that works on whole subdomains, or on any rows.
  enum class Cuts : std::uint8_t { between_subdomains, anywhere };

  Layout(Runtime& runtime, int subdomains, std::span<const Index> subdomain_of_item, Cuts cuts);

  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  [[nodiscard]] IndexRange own_subdomains() const { return own_subdomains_; }
  [[nodiscard]] IndexRange slots_of_subdomain(std::int64_t subdomain) const {
    return subdomain_slots_[subdomain];
  }
  [[nodiscard]] Index slot_of(Index item) const { return slot_of_item_[item]; }
  /// For one of this rank's slots; -1 if it is unused.
  [[nodiscard]] Index item_at(std::int64_t slot) const { return own_items_[slot - tiling_.share().begin]; }

  /// Collective. Waits for the vector, and gives every rank all of its items.
  [[nodiscard]] std::vector<double> collect(const Vector& vector) const;
  /// Sets the vector from all of its items.
  void assign(const Vector& vector, std::span<const double> items) const;

 private:
  void cut_between_subdomains(int workers);
  void cut_anywhere(const Runtime& runtime);

  Ranks* ranks_;
  Tiling tiling_;
  IndexRange own_subdomains_;
  std::vector<IndexRange> subdomain_slots_;
  std::vector<Index> slot_of_item_;
  std::vector<Index> own_items_;
};

}  // namespace triga::solve::decomposition
