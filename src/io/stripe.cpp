#include "io/stripe.hpp"

#include "node/copy.hpp"

#include <bit>

namespace weft::io {

void Stripe::write(std::size_t at, Bytes data) {
  node::copy(&bytes[at], data);
  const std::size_t stop = at + data.size();
  begin = std::min(begin, at);
  end = std::max(end, stop);

  std::size_t added = 0;
  const auto mark = [&](std::uint64_t &word, std::uint64_t bits, std::size_t count) {
    added += word & bits ? std::popcount(bits & ~word) : count;
    word |= bits;
  };
  while (at < stop) {
    const std::size_t count = std::min(stop - at, 64 - at % 64);
    mark(written[at / 64], UINT64_MAX >> (64 - count) << at % 64, count);
    for (at += count; stop - at >= 64; at += 64)
      mark(written[at / 64], UINT64_MAX, 64);
  }
  written_count += added;
}

void Stripe::clear() {
  if (written_count > 0)
    std::fill(&written[begin / 64], &written[(end - 1) / 64] + 1, 0);
  written_count = end = 0;
  begin = stripe_size;
}

std::size_t Stripe::count_runs() const {
  std::size_t runs = 0;
  for_each_run([&](std::size_t, Bytes) { ++runs; });
  return runs;
}

std::size_t Stripe::find(std::size_t start, bool is_written) const {
  for (; start < end; start = round_down(start, 64) + 64)
    if (const std::uint64_t word = written[start / 64],
        bits = (is_written ? word : ~word) >> start % 64;
        bits != 0)
      return std::min(end, start + std::countr_zero(bits));
  return end;
}

} // namespace weft::io
