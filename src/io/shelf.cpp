#include "io/shelf.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <array>

namespace weft::io {
namespace {

constexpr std::size_t place_size = stripe_size + stripe_size / 8;

// Moves a stripe's bits, and the bytes between its first and last written ones.
bool move_stripe(auto *system_call, int file, std::uint64_t place, const Stripe &stripe) {
  const std::array<iovec, 2> parts{
      {{const_cast<std::uint64_t *>(stripe.written.data()), stripe_size / 8},
       {&stripe.bytes[stripe.begin], stripe.end - stripe.begin}}};
  return TEMP_FAILURE_RETRY(system_call(file, parts.data(), parts.size(), place)) ==
         static_cast<ssize_t>(parts[0].iov_len + parts[1].iov_len);
}

} // namespace

bool Shelf::open() try {
  std::string name = folder_ / ".weft-shelf-XXXXXX";
  const Descriptor file(folder_.empty() ? -1 : mkostemp(name.data(), O_CLOEXEC));
  if (!file)
    return false;
  unlink(name.c_str());
  file_ = KeptDescriptor(file);
  return true;
} catch (const Error &) { // The process has no descriptor to spare.
  return false;
}

bool Shelf::put(std::uint64_t index, const Stripe &stripe) {
  if (file_.is_empty() && !open())
    return false;
  if (free_places_.empty())
    free_places_.push_back(kept_.size() * place_size);
  if (!move_stripe(pwritev, file_.get(), free_places_.back(), stripe))
    return false;
  kept_[index] = {free_places_.back(), stripe.written_count, stripe.begin, stripe.end};
  free_places_.pop_back();
  return true;
}

bool Shelf::take(std::uint64_t index, Stripe &into) {
  const Kept kept = kept_.extract(index).mapped();
  into.written_count = kept.written_count;
  into.begin = kept.begin;
  into.end = kept.end;
  const bool has_read = move_stripe(preadv, file_.get(), kept.place, into);
  free_places_.push_back(kept.place);
  if (kept_.empty()) {
    file_ = {};
    free_places_.clear();
  }
  return has_read;
}

} // namespace weft::io
