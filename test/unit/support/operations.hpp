// Each collective on `count` words from every rank, with its result checked.
#pragma once

#include "collectives/collectives.hpp"
#include "collectives/operators.hpp"

#include <gtest/gtest.h>

#include <map>

namespace weft::collectives::checked {

using Words = std::vector<std::uint32_t>;
inline constexpr std::size_t word = sizeof(std::uint32_t);
inline constexpr const Reduction &sum = reduction<std::uint32_t, ReduceOp::sum>;

// Linear in the rank, so that sums over ranks have a closed form.
inline std::uint32_t value(int rank, std::size_t index) { return (rank + 1) * 7919 + index * 31; }
inline std::uint32_t sum_below(int rank, std::size_t index) {
  return rank * (rank + 1) / 2 * 7919U + rank * index * 31;
}

inline Words words(std::size_t count, auto make) {
  Words made(count);
  for (std::size_t i = 0; i < count; ++i)
    made[i] = make(i);
  return made;
}

inline Words words_of(int rank, std::size_t count) {
  return words(count, [&](std::size_t i) { return value(rank, i); });
}

inline MutableBytes bytes(Words &all) { return std::as_writable_bytes(std::span(all)); }

// Every rank's value reaches every other, so none can have left before all had entered.
inline void barrier(Group &group, std::size_t, bool) {
  using Seen = std::array<std::uint64_t, 4>;
  const auto merge = [](Seen left, const Seen &right) {
    for (std::size_t i = 0; i < left.size(); ++i)
      left[i] |= right[i];
    return left;
  };
  const auto bit = [](int rank) {
    Seen seen{};
    seen[rank / 64 % 4] = 1ULL << rank % 64;
    return seen;
  };
  Seen all{};
  for (int rank = 0; rank < std::min(group.size(), 256); ++rank)
    all = merge(all, bit(rank));
  EXPECT_EQ(agree(group, bit(group.rank()), merge), all);
}

inline void broadcast(Group &group, std::size_t count, bool from_last) {
  const int root = from_last ? group.size() - 1 : group.size() / 3;
  Words source = words_of(group.rank(), count);
  Words dest(count);
  collectives::broadcast(group, bytes(dest), bytes(source), root);
  EXPECT_EQ(dest, group.rank() == root ? Words(count) : words_of(root, count));
  EXPECT_EQ(source, words_of(group.rank(), count));
}

inline void fcollect(Group &group, std::size_t count, bool in_place) {
  Words source = words_of(group.rank(), count);
  Words dest = source;
  dest.resize(group.size() * count);
  collectives::fcollect(group, bytes(dest).data(),
                        bytes(in_place ? dest : source).first(count * word));
  EXPECT_EQ(dest, words(dest.size(), [&](std::size_t i) { return value(i / count, i % count); }));
}

// Ranks give none, `count` or twice as many words.
inline void collect(Group &group, std::size_t count, bool in_place) {
  Words expected;
  for (int rank = 0; rank < group.size(); ++rank)
    for (std::size_t i = 0; i < (rank + 1) % 3 * count; ++i)
      expected.push_back(value(rank, i));
  Words source = words_of(group.rank(), (group.rank() + 1) % 3 * count);
  Words dest = source;
  dest.resize(expected.size());
  const std::size_t size = source.size() * word;
  collectives::collect(group, bytes(dest).data(), bytes(in_place ? dest : source).first(size),
                       collect_offsets(group, size));
  EXPECT_EQ(dest, expected);
}

inline void alltoall(Group &group, std::size_t count, bool in_place) {
  Words source = words_of(group.rank(), group.size() * count);
  Words dest = in_place ? source : Words(source.size());
  collectives::alltoall(group, bytes(dest).data(), bytes(in_place ? dest : source));
  EXPECT_EQ(dest, words(dest.size(), [&](std::size_t i) {
              return value(i / count, group.rank() * count + i % count);
            }));
}

inline void reduce(Group &group, std::size_t count, bool in_place) {
  Words source = words_of(group.rank(), count);
  Words dest = in_place ? source : Words(count);
  collectives::reduce(group, bytes(dest).data(), bytes(in_place ? dest : source), sum);
  EXPECT_EQ(dest, words(count, [&](std::size_t i) { return sum_below(group.size(), i); }));
}

template <Prefix Kind>
void scan(Group &group, std::size_t count, bool in_place) {
  Words source = words_of(group.rank(), count);
  Words dest = in_place ? source : Words(count, 1);
  collectives::scan(group, bytes(dest).data(), bytes(in_place ? dest : source), sum, Kind);
  const int end = group.rank() + (Kind == Prefix::inclusive);
  EXPECT_EQ(dest, words(count, [&](std::size_t i) { return sum_below(end, i); }));
}

using Operation = void(Group &group, std::size_t count, bool variant);

inline const std::multimap<std::string_view, Operation *> operations = {
    {"barrier", barrier},
    {"broadcast", broadcast},
    {"fcollect", fcollect},
    {"collect", collect},
    {"alltoall", alltoall},
    {"reduce", reduce},
    {"scan", scan<Prefix::inclusive>},
    {"scan", scan<Prefix::exclusive>}};

} // namespace weft::collectives::checked
