#include <fmt/core.h>

#include "runtime/checkpoint.hpp"
#include "runtime/checkpoint/checkpoint_parts.hpp"
#include "runtime/host_task.hpp"

namespace triga {

template <class Real>
void CheckpointState::keep(const std::string& name, GridField<Real>& field) {
  const std::vector<GridTile>& tiles = field.grid().tiles();
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    Layout layout = tiles[tile].layout;
    for (int component = 0; component < field.components(); ++component, layout.offset += tiles[tile].size) {
      keep_tile(fmt::format("{} {}", name, component), {field[tile].storage(), field[tile].bytes()},
                tiles[tile].cells, layout, sizeof(Real), false);
    }
  }
  if (!is_loading()) return;
  // No rank may wait for the halos of one that has failed to read.
  runtime_.ranks().check();
  field.exchange_halos();
}

template void CheckpointState::keep(const std::string&, GridField<double>&);
template void CheckpointState::keep(const std::string&, GridField<float>&);

void CheckpointState::keep_bytes(const std::string& name, std::span<std::byte> bytes, const Box& cells,
                                 std::size_t element) {
  if (bytes.size() != static_cast<std::size_t>(cells.size()) * element)
    throw Error(fmt::format("the values of '{}' do not fill their box", name));
  const detail::Cells array{name, cells, Layout::dense(cells), element};
  is_loading() ? reader_->read(array, bytes) : writer_->write(array, bytes);
}

void CheckpointState::keep_tile(const std::string& name, const Buffer<std::byte>& tile, const Box& cells,
                                const Layout& layout, std::size_t element, bool is_whole) {
  const detail::Cells array{name, cells, layout, element};
  if (is_loading() && is_whole) return reader_->read(array, HostView(write(tile)).span());
  if (is_loading()) return reader_->read(array, HostView(update(tile)).span());
  // As a task it needs no copy and no barrier: only the next writer of this one tile waits for it.
  writer_->hold();
  const auto save = [writer = writer_, array](std::span<const std::byte> bytes) {
    writer->write(array, bytes);
    writer->release();
  };
  submit_on_host(runtime_, save, read(tile));
}

}  // namespace triga
