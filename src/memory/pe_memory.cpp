#include "memory/pe_memory.hpp"

#include "base/error.hpp"
#include "memory/numa.hpp"
#include "memory/shared_file.hpp"

namespace weft::memory {

PeMemory::PeMemory(int fd, const Layout &layout, std::size_t alignment)
    : mapping_(Mapping::of_file(fd, layout.heap_offset + layout.heap.reserved, layout.heap_offset,
                                alignment)) {}

PeMemory PeMemory::create(std::size_t mailbox_size, HeapSize heap) {
  static_assert(sizeof(Header) <= SharedFile::header_size);
  SharedFile &file = SharedFile::own();
  const Layout layout{.globals = globals_layout(),
                      .mailbox_offset = file.extend(mailbox_size, page_size()),
                      .heap_offset = file.extend(heap.reserved, alignment_in_file(heap.reserved)),
                      .heap = heap};
  // With every PE's own base aligned, one offset is an aligned address on all of them.
  PeMemory memory(file.fd(), layout, heap_alignment);
  place_near_caller({memory.mapping_.data(), memory.mapping_.size()});
  memory.header().layout = layout;
  file.copy_on_fork({memory.heap(), layout.heap_offset});
  return memory;
}

PeMemory PeMemory::of_neighbour(int fd) {
  Layout layout{};
  check_system(pread(fd, &layout, sizeof layout, 0), "read a neighbour's memory");
  return {fd, layout, alignment_in_file(layout.heap.reserved)};
}

Bases PeMemory::bases() const {
  Bases bases{heap().data()};
  const GlobalsLayout &globals = layout().globals;
  if (globals.sharing == Sharing::mapped && globals.sizes == globals_layout().sizes)
    for (std::uint32_t segment = globals_segment; segment < segment_count; ++segment)
      bases[segment] = mapping_.data() + globals.file_offsets[segment];
  return bases;
}

} // namespace weft::memory
