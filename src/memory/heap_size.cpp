#include "memory/heap_size.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "memory/mapping.hpp"
#include "memory/segments.hpp"

#include <algorithm>

namespace weft::memory {
namespace {

constexpr std::size_t least_default = 2_GiB;
constexpr std::size_t least_useful = 1_MiB;

// Under churn, jemalloc's blocks spread over about 2.2 times their total size, and teams take
// another half. The slack is for padding: the first lets shmem_align reach 1 GiB in a heap of any
// size.
constexpr std::size_t spread = 3;
constexpr std::size_t slacks[] = {3 * heap_alignment, 8_MiB};
static_assert(largest_heap == round_down(largest_segment / spread, 1024_GiB));

std::optional<HeapSize> fit(std::size_t capacity, const FitTest &fits) {
  for (const std::size_t slack : slacks)
    if (const std::size_t reserved = round_up(spread * capacity + slack, heap_unit); fits(reserved))
      return HeapSize{capacity, reserved};
  return std::nullopt;
}

} // namespace

HeapSize choose_heap_size(std::optional<std::size_t> requested, std::size_t memory_share,
                          const FitTest &fits) {
  if (requested > largest_heap)
    throw Error("SHMEM_SYMMETRIC_SIZE is {}, but a heap can have at most {}",
                format_size(*requested), format_size(largest_heap));
  if (requested) {
    if (const auto size = fit(*requested, fits))
      return *size;
    throw Error("SHMEM_SYMMETRIC_SIZE is {}, but the heaps of this host's PEs would not fit the "
                "address space (each reserves {} times its size; see ulimit -v and ulimit -f)",
                format_size(*requested), spread);
  }

  // A default leaves the program as much address space as it takes.
  const auto fits_twice = [&](std::size_t reserved) { return fits(2 * reserved); };
  for (std::size_t capacity = round_down(std::max(memory_share, least_default), heap_unit);
       capacity >= least_useful; capacity /= 2)
    if (const auto size = fit(capacity, fits_twice))
      return *size;
  throw Error("there is no room for a symmetric heap; raise ulimit -v or ulimit -f");
}

FitTest address_space_test(std::size_t heaps_mapped, std::size_t before_heap,
                           std::size_t file_limit) {
  return [=](std::size_t reserved) {
    const std::size_t file = round_up(before_heap, alignment_in_file(reserved)) + reserved;
    return reserved <= largest_segment && file <= file_limit &&
           Mapping::anonymous(saturating_product(file, heaps_mapped), PROT_NONE).data();
  };
}

} // namespace weft::memory
