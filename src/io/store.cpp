#include "io/store.hpp"

#include "node/copy.hpp"

#include <utility>

namespace weft::io {
namespace {

// A small read or write costs about as much as so many more bytes of a long one.
constexpr std::size_t bytes_per_call = 16_KiB;

} // namespace

Stripe Store::empty_stripe() {
  if (spare_.empty())
    return {};
  Stripe stripe = std::move(spare_.back());
  spare_.pop_back();
  return stripe;
}

void Store::recycle(Stripe &&stripe) {
  stripe.clear();
  spare_.push_back(std::move(stripe));
}

Stripe &Store::stripe_at(std::uint64_t index) {
  if (const auto found = stripes_.find(index); found != stripes_.end())
    return found->second;
  if (stripes_.size() == most_stripes)
    evict(std::ranges::min_element(stripes_, {}, [](auto &entry) {
            return entry.second.age;
          })->first);
  Stripe &fresh = stripes_.emplace(index, empty_stripe()).first->second;
  fresh.age = ++stripes_made_;
  return fresh;
}

std::optional<Stripe> Store::take(std::uint64_t index) {
  auto newer = stripes_.extract(index);
  if (shelf_.written_count(index) == 0)
    return newer ? std::optional(std::move(newer.mapped())) : std::nullopt;
  Stripe both = empty_stripe();
  if (!shelf_.take(index, both))
    file_.note_lost_write();
  if (newer) {
    newer.mapped().for_each_run([&](std::size_t start, Bytes run) { both.write(start, run); });
    recycle(std::move(newer.mapped()));
  }
  return both;
}

// Only new runs count. So pieces that fall all over the file cannot make a stripe travel to the
// shelf and back for each of them.
void Store::evict(std::uint64_t index) {
  const bool is_worth_keeping =
      !file_.is_private() && stripes_.at(index).count_runs() > stripe_size / bytes_per_call;
  Stripe stripe = take(index).value();
  if (!is_worth_keeping || !shelf_.put(index, stripe))
    write_runs(index, stripe);
  recycle(std::move(stripe));
}

void Store::write_back(std::uint64_t index) {
  if (std::optional<Stripe> stripe = take(index)) {
    write_runs(index, *stripe);
    recycle(std::move(*stripe));
  }
}

void Store::write_runs(std::uint64_t index, const Stripe &stripe) {
  const std::uint64_t base = index * stripe_size;
  const std::size_t span = stripe.end - stripe.begin;
  // Rewriting the gaps is quicker than many small writes, but could undo another process's.
  if (!file_.is_private() || stripe.count_runs() <= 2 + span / bytes_per_call)
    return stripe.for_each_run(
        [&](std::size_t start, Bytes run) { file_.write(base + start, run); });
  std::vector<std::byte> whole(span);
  file_.read(base + stripe.begin, whole);
  stripe.for_each_run(
      [&](std::size_t start, Bytes run) { node::copy(&whole[start - stripe.begin], run); });
  file_.write(base + stripe.begin, whole);
}

void Store::write(const Pattern &pattern, const std::byte *packed) {
  const std::uint64_t index = pattern.stripe();
  if (pattern.is_large()) {
    write_back(index);
    return file_.write(pattern.offset, {packed, pattern.block});
  }
  Stripe &stripe = stripe_at(index);
  for (std::size_t block = 0; block < pattern.count; ++block)
    stripe.write(pattern.offset % stripe_size + block * pattern.stride,
                 {packed + block * pattern.block, pattern.block});
  if (stripe.written_count + shelf_.written_count(index) >= stripe_size)
    write_back(index);
}

void Store::write_batch(Bytes batch) {
  while (const auto pattern = weft::take<Pattern>(batch)) {
    write(*pattern, batch.data());
    batch = batch.subspan(pattern->total());
  }
}

Outcome Store::read(const Pattern &pattern, std::byte *packed) {
  write_back(pattern.stripe());
  const auto [offset, block, count, stride] = pattern;
  const bool reads_gaps = count > 1 && stride - block < bytes_per_call;
  std::vector<std::byte> span(reads_gaps ? pattern.end() - offset : 0);
  span.resize(file_.read(offset, span));

  std::size_t done = 0;
  for (std::size_t index = 0; index < count && done == index * block; ++index) {
    const std::size_t at = index * stride;
    if (!reads_gaps) {
      done += file_.read(offset + at, {packed + done, block});
    } else if (at < span.size()) {
      const std::size_t size = std::min(block, span.size() - at);
      node::copy(packed + std::exchange(done, done + size), &span[at], size);
    }
  }
  return {file_.error() == 0 ? done : 0, file_.error()};
}

void Store::flush() {
  while (!stripes_.empty())
    write_back(stripes_.begin()->first);
  while (const auto index = shelf_.first())
    write_back(*index);
}

} // namespace weft::io
