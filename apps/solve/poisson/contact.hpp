#pragma once

#include <optional>

#include "apps/solve/poisson/mesh.hpp"

namespace triga::solve::poisson {

/// Where the boundary of a mesh lies on or in other cells, so that no flux passes where it seems that it
/// could.
struct Contact {
  enum class Kind : std::uint8_t {
    /// Every face that touches has a twin on other nodes in the same places.
    twin_faces,
    /// Some have none.
    unlike_faces,
  };

  Kind kind = Kind::twin_faces;
  /// One place of that kind.
  Point place{};
  /// For each node, the first that is in the same place.
  std::vector<Index> masters;
};

/// Things touch if they are closer than a millionth of the cells' thickness. Parts that meet only at a point,
/// or solids along a line, do not count: no flux passes there anyway.
std::optional<Contact> find_contact(const Mesh& mesh);

}  // namespace triga::solve::poisson
