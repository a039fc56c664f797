#include "coarrays/footprint.hpp"

#include "coarrays/transfers.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace weft::coarrays {
namespace {

// Fresh pages for a coarray, with a margin on each side to catch a subscript that is out of bounds.
class StandIn {
public:
  explicit StandIn(const Coarray &coarray)
      : coarray_(coarray), margin_(round_up(std::max(coarray.memory.size(), 1_MiB), page_size)) {
    void *start = mmap(nullptr, 3 * margin_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
      throw std::bad_alloc();
    all_ = {static_cast<std::byte *>(start), 3 * margin_};
    madvise(start, all_.size(), MADV_NOHUGEPAGE);
  }
  StandIn(const StandIn &) = delete;
  StandIn &operator=(const StandIn &) = delete;
  ~StandIn() { munmap(all_.data(), all_.size()); }

  std::byte *copy() const { return &all_[margin_]; }

  std::vector<MutableBytes> touched_pages() const {
    std::vector<unsigned char> is_resident(all_.size() / page_size);
    if (mincore(all_.data(), all_.size(), is_resident.data()) != 0)
      throw Error("cannot tell which pages are in use: {}", std::strerror(errno));
    std::vector<MutableBytes> pages;
    for (std::size_t page = 0; page < is_resident.size(); ++page)
      if (is_resident[page] & 1)
        pages.push_back(all_.subspan(page * page_size, page_size));
    return pages;
  }

  // The symmetric address that these bytes stand for.
  std::byte *original_of(Bytes part) const {
    std::byte *original = coarray_.memory.data() + (part.data() - copy());
    coarray_.check_bounds({original, part.size()});
    return original;
  }

  const std::size_t page_size = getpagesize();

private:
  const Coarray &coarray_;
  const std::size_t margin_;
  MutableBytes all_;
};

void add_to_runs(std::vector<Bytes> &runs, Bytes part) {
  if (!runs.empty() && runs.back().data() + runs.back().size() == part.data())
    runs.back() = {runs.back().data(), runs.back().size() + part.size()};
  else
    runs.push_back(part);
}

// A byte has been written if it ends up the same, whether it began as all zeros or as all ones.
std::vector<Bytes> written_runs(const Accessor &setter, const Value &value,
                                const StandIn &stand_in) {
  setter.set(stand_in.copy(), value);
  const std::vector<MutableBytes> pages = stand_in.touched_pages();
  Buffer from_zeros;
  for (const MutableBytes page : pages) {
    from_zeros.insert(from_zeros.end(), page.begin(), page.end());
    std::ranges::fill(page, ~std::byte{});
  }
  setter.set(stand_in.copy(), value);

  std::vector<Bytes> runs;
  auto earlier = from_zeros.begin();
  for (const MutableBytes page : pages)
    for (const std::byte &byte : page)
      if (byte == *earlier++)
        add_to_runs(runs, {&byte, 1});
  return runs;
}

// A getter only copies. So if each byte holds its own position, the result tells where each element
// came from. A byte holds eight bits of a position, and so this takes several runs.
std::vector<Bytes> read_runs(const Accessor &getter, Found &found, const StandIn &stand_in) {
  getter.get(stand_in.copy(), found);
  const Descriptor &result = *found.value.array;
  const std::vector<MutableBytes> pages = stand_in.touched_pages();
  std::vector<std::size_t> positions(pages.empty() ? 0 : result.count());
  for (int shift = 0; (pages.size() * stand_in.page_size) >> shift > 0; shift += 8) {
    for (std::size_t position = 0; const MutableBytes page : pages)
      for (std::byte &byte : page)
        byte = static_cast<std::byte>(position++ >> shift);
    getter.get(stand_in.copy(), found);
    for (std::size_t index = 0; index < positions.size(); ++index)
      positions[index] |= static_cast<std::size_t>(result.data[index * result.element_size])
                          << shift;
  }

  std::vector<Bytes> runs;
  for (const std::size_t position : positions)
    add_to_runs(runs, {&pages.at(position / stand_in.page_size)[position % stand_in.page_size],
                       result.element_size});
  return runs;
}

} // namespace

void set_by_puts(const Accessor &setter, WorldPe pe, const Value &value) {
  const StandIn stand_in(setter.coarray);
  errands::complete(coindexed_assignment);
  for (const Bytes run : written_runs(setter, value, stand_in))
    images->put(coindexed_assignment, stand_in.original_of(run), run.data(), {run.size(), 1, 0, 0},
                pe);
  finish_puts();
}

void get_array_by_gets(const Accessor &getter, WorldPe pe, Found &found) {
  const StandIn stand_in(getter.coarray);
  const std::vector<Bytes> runs = read_runs(getter, found, stand_in);
  errands::complete(coindexed_reference);
  for (std::byte *dest = found.value.array->data; const Bytes run : runs)
    images->get(coindexed_reference, std::exchange(dest, dest + run.size()),
                stand_in.original_of(run), {run.size(), 1, 0, 0}, pe, rma::Completion::deferred);
  images->complete(coindexed_reference);
}

} // namespace weft::coarrays
