// The one table that picks an algorithm, by the group's level and size and the bytes that each
// rank contributes. The first rule that matches wins. All ranks see the same values, so all pick
// the same.
#pragma once

#include "collectives/algorithms.hpp"

#include <climits>
#include <string>
#include <tuple>

namespace weft::collectives {

// A rule with this size comes after one for any size. Only SHMEM_COLLECTIVES chooses it.
inline constexpr std::size_t by_request = 0;

template <class Algorithm>
struct Rule {
  Level level;
  const char *name;
  Algorithm *run;
  std::size_t up_to = any_size;
  int most_ranks = INT_MAX;
};

template <class Algorithm, std::size_t Count>
struct Rules {
  std::string_view operation;
  std::array<Rule<Algorithm>, Count> rules;
};

template <class Algorithm, std::size_t Count>
constexpr auto rules(std::string_view operation, Rule<Algorithm> (&&list)[Count]) {
  return Rules<Algorithm, Count>{operation, std::to_array(list)};
}

namespace table {

inline constexpr Level host = Level::host, network = Level::network, both = Level::both;
inline constexpr int few = 16;

inline constexpr auto barrier = rules<Barrier>( //
    "barrier", {{host, "flat", barrier_flat, any_size, few},
                {host, "tree", barrier_tree},
                {host, "dissemination", barrier_dissemination, by_request},
                {network, "dissemination", barrier_dissemination},
                {both, "two-level", barrier_two_level}});

inline constexpr auto broadcast = rules<Broadcast>( //
    "broadcast", {{host, "binomial", broadcast_binomial, 2_KiB},
                  {host, "direct", broadcast_direct},
                  {network, "binomial", broadcast_binomial, any_size, 4},
                  {network, "binomial", broadcast_binomial, 64_KiB},
                  {network, "scatter-gather", broadcast_scatter_gather},
                  {both, "two-level", broadcast_two_level}});

// Bruck's has both the fewest rounds and the fewest bytes.
inline constexpr auto fcollect = rules<Allgather>( //
    "fcollect", {{host, "flat", allgather_flat, 512, few},
                 {host, "bruck", allgather_bruck, 64},
                 {host, "direct", allgather_direct},
                 {network, "bruck", allgather_bruck},
                 {both, "two-level", allgather_two_level}});

// By the mean contribution.
inline constexpr auto collect = rules<Allgather>( //
    "collect", {{host, "bruck", allgather_bruck, 64},
                {host, "direct", allgather_direct},
                {network, "bruck", allgather_bruck},
                {both, "two-level", allgather_two_level}});

// By the block for one rank. A leader holds all its host's blocks twice, hence the limit on ranks.
inline constexpr auto alltoall = rules<Alltoall>( //
    "alltoall", {{host, "flat", alltoall_flat, 512, few},
                 {host, "bruck", alltoall_bruck, 16},
                 {host, "direct", alltoall_direct},
                 {network, "pairwise", alltoall_pairwise, any_size, 3},
                 {network, "bruck", alltoall_bruck, 256},
                 {network, "pairwise", alltoall_pairwise},
                 {both, "two-level", alltoall_two_level, 8_KiB, few},
                 {both, "two-level", alltoall_two_level, 64, 4096},
                 {both, "bruck", alltoall_bruck, 256},
                 {both, "pairwise", alltoall_pairwise}});

inline constexpr auto reduce = rules<Reduce>( //
    "reduce", {{host, "flat", reduce_flat, 512, few},
               {host, "tree", reduce_tree, 512},
               {host, "direct", reduce_direct},
               {host, "recursive-doubling", reduce_recursive_doubling, by_request},
               {network, "recursive-doubling", reduce_recursive_doubling, 256_KiB, 2},
               {network, "recursive-doubling", reduce_recursive_doubling, 32_KiB},
               {network, "scatter-gather", reduce_scatter_gather},
               {both, "two-level", reduce_two_level}});

inline constexpr auto scan = rules<Scan>( //
    "scan", {{host, "doubling", scan_doubling, 512},
             {host, "direct", scan_direct},
             {network, "doubling", scan_doubling, 128_KiB},
             {network, "pipeline", scan_pipeline, any_size, 256},
             {network, "doubling", scan_doubling},
             {both, "two-level", scan_two_level}});

inline constexpr std::tuple all{barrier, broadcast, fcollect, collect, alltoall, reduce, scan};

} // namespace table

// SHMEM_COLLECTIVES: algorithms to use at any size, at each level where the table has them.
class Overrides {
public:
  // From items such as "reduce=scatter-gather". Throws, naming the valid choices.
  explicit Overrides(const std::vector<std::string> &items);

  // Empty if the table decides.
  std::string_view algorithm_for(std::string_view operation) const;

  // Equal where the choices are.
  std::size_t fingerprint() const;

private:
  std::vector<std::pair<std::string_view, std::string_view>> choices_;
};

template <class Algorithm, std::size_t Count>
[[gnu::noinline]] Algorithm *overridden(const Rules<Algorithm, Count> &table, const Group &group) {
  for (const Rule<Algorithm> &rule : table.rules)
    if (rule.level == group.level() &&
        rule.name == group.overrides()->algorithm_for(table.operation))
      return rule.run;
  return nullptr;
}

// Unrolled, the rules are constants, and the first takes a few instructions.
template <class Algorithm, std::size_t Count>
[[gnu::always_inline]] inline Algorithm &choose(const Rules<Algorithm, Count> &table,
                                                const Group &group, std::size_t size) {
  if (group.overrides()) [[unlikely]]
    if (Algorithm *chosen = overridden(table, group))
      return *chosen;
#pragma GCC unroll 16
  for (const Rule<Algorithm> &rule : table.rules)
    if (rule.level == group.level() && size <= rule.up_to && group.size() <= rule.most_ranks)
      return *rule.run;
  __builtin_unreachable();
}

// The table, as text.
std::string describe_algorithms();

} // namespace weft::collectives
