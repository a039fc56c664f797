// Collectives on arrays and sections. A section with gaps takes part through a packed copy.
#pragma once

#include "api/collectives.hpp"
#include "api/fortran_module/array.hpp"

namespace weft::api::fortran {

int broadcast(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
              const Array &source, std::size_t count, int root);
int collect(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
            const Array &source, std::size_t count);
int fcollect(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
             const Array &source, std::size_t count);
int alltoall(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
             const Array &source, std::size_t count);
int alltoalls(Routine routine, std::size_t width, shmem_team_t team, const Array &dest,
              const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
              std::size_t count);

// A scan if there is a prefix, and otherwise a reduction.
int combine(Routine routine, shmem_team_t team, const Array &dest, const Array &source,
            std::size_t count, const p2p::Reduction &reduction,
            std::optional<collectives::Prefix> prefix);

template <class T, ReduceOp Op>
int reduce(const auto &...arguments) {
  return combine(arguments..., collectives::reduction<T, Op>, std::nullopt);
}

template <class T>
int sum_inscan(const auto &...arguments) {
  return combine(arguments..., collectives::reduction<T, ReduceOp::sum>,
                 collectives::Prefix::inclusive);
}

template <class T>
int sum_exscan(const auto &...arguments) {
  return combine(arguments..., collectives::reduction<T, ReduceOp::sum>,
                 collectives::Prefix::exclusive);
}

} // namespace weft::api::fortran
