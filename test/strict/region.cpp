#include "region.hpp"

#include "endpoint.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>

namespace strict {
namespace {

// Never destroyed: Weft closes its regions after exit handlers have run.
auto &by_key = *new std::map<std::uint64_t, Region *>;
auto &by_descriptor = *new std::map<void *, Region *>;
std::uintptr_t last_descriptor = 0;
std::size_t registered = 0;

const std::size_t page = sysconf(_SC_PAGESIZE);

// One byte for each page, odd if it is resident. Empty if part of the range is not mapped.
std::vector<unsigned char> residence(Bytes range) {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(range.data()) % page;
  std::vector<unsigned char> pages((skew + range.size() + page - 1) / page);
  if (mincore(range.data() - skew, skew + range.size(), pages.data()) != 0)
    pages.clear();
  return pages;
}

// Larger ranges count against the limit but are left alone, to spare the machine's memory.
bool is_pinned(Bytes range) { return demands(FI_MR_ALLOCATED) && range.size() <= 128 << 20; }

// Pinning makes pages resident, so one that is absent later has been given back. The system call
// reads no variable of the program's, which a sanitizer would object to.
void pin(Bytes range) {
  require(!residence(range).empty(), "FI_MR_ALLOCATED: the range is not mapped");
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(range.data()) % page;
  require(madvise(range.data() - skew, skew + range.size(), MADV_POPULATE_READ) == 0,
          "FI_MR_ALLOCATED: the range cannot be pinned (which takes Linux 5.14)");
}

} // namespace

int Region::open(Lifetime &domain, Bytes range, std::uint64_t access, std::uint64_t key,
                 fid_mr **out) {
  const std::uint64_t largest_key = UINT64_MAX >> (64 - 8 * model().key_size);
  if (demands(FI_MR_PROV_KEY))
    do
      key = roll(largest_key);
    while (by_key.contains(key));
  require(key <= largest_key, "the requested key is longer than mr_key_size");
  if (by_key.contains(key))
    return -FI_ENOKEY;
  if (demands(FI_MR_ALLOCATED) && registered + range.size() > model().pin_limit)
    return -FI_ENOMEM;
  if (is_pinned(range))
    pin(range);
  auto *region = new Region(range, access, key);
  region->depend_on(domain);
  *out = region;
  return 0;
}

Region::Region(Bytes range, std::uint64_t access, std::uint64_t chosen_key)
    : Object(FI_CLASS_MR), range_(range), access_(access) {
  common_.bind = Entry<&Region::bind>::call;
  common_.control = Entry<&Region::control>::call;
  key = chosen_key;
  mem_desc = reinterpret_cast<void *>(++last_descriptor);
  by_key[key] = by_descriptor[mem_desc] = this;
  registered += range.size();
}

Region::~Region() {
  by_key.erase(key);
  by_descriptor.erase(mem_desc);
  registered -= range_.size();
}

int Region::bind(struct fid *endpoint, std::uint64_t) {
  require(!is_enabled_, "a region was bound after it was enabled");
  endpoint_ = endpoint;
  depend_on(as<Endpoint>(endpoint));
  return 0;
}

int Region::control(int command, void *) {
  if (command != FI_ENABLE)
    return -FI_ENOSYS;
  require(is_enabled_ || endpoint_, "FI_MR_ENDPOINT: a region was enabled before it was bound");
  is_enabled_ = true;
  return 0;
}

Bytes Region::reach(const struct fid &endpoint, std::uint64_t offset, std::size_t size,
                    std::uint64_t access) const {
  require(is_enabled_, "FI_MR_ENDPOINT: the region is not enabled");
  require(!endpoint_ || endpoint_ == &endpoint, "FI_MR_ENDPOINT: the region is another endpoint's");
  require((access_ & access) == access, "the region was not registered for this access");
  require(offset <= range_.size() && size <= range_.size() - offset,
          "the access is outside its region");
  return range_.subspan(offset, size);
}

void Region::check_local(const struct fid &endpoint, void *descriptor, Bytes buffer,
                         std::uint64_t access) {
  if (!demands(FI_MR_LOCAL) || buffer.empty())
    return;
  const auto found = by_descriptor.find(descriptor);
  require(found != by_descriptor.end(), "FI_MR_LOCAL: the descriptor is not an open region's");
  const Region &region = *found->second;
  region.reach(endpoint, buffer.data() - region.range_.data(), buffer.size(), access);
}

Bytes Region::find_remote(const struct fid &endpoint, std::uint64_t key, std::uint64_t address,
                          std::size_t size, std::uint64_t access) {
  const auto found = by_key.find(key);
  require(found != by_key.end(), "the key is not an open region's");
  const Region &region = *found->second;
  if (demands(FI_MR_VIRT_ADDR))
    address -= reinterpret_cast<std::uintptr_t>(region.range_.data());
  const Bytes memory = region.reach(endpoint, address, size, access);
  if (is_pinned(region.range_)) {
    const auto pages = residence(memory);
    require(!pages.empty() && std::ranges::all_of(pages, [](auto state) { return state & 1; }),
            "FI_MR_ALLOCATED: a pinned page was given back to the system");
  }
  return memory;
}

} // namespace strict
