// Gathers and scatters.
#include "../support/memory.hpp"
#include "../support/route.hpp"
#include "../support/types.hpp"

#include <algorithm>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Indexed);

// Each PE has a row of every PE's table to itself, and goes through it in a scrambled order.
struct Places {
  Places(const Route &route, size_t row) {
    for (size_t i = 0; i < row * n_pes(); i++) {
      const size_t place = i * 7919 % (row * n_pes());
      owners.push_back(static_cast<int>(place % n_pes()));
      pes.push_back(route.number_of(owners.back()));
      indices.push_back(me() * row + place / n_pes());
    }
  }

  std::vector<int> owners, pes;
  std::vector<size_t> indices;
};

using Transfer =
    std::function<shmemx_request_t(const Route &, void *, const void *, const Places &)>;

// An element's bytes depend on its PE and its index.
void check_round_trip(const Route &route, size_t size, size_t row, const Transfer &scatter,
                      const Transfer &gather) {
  SCOPED_TRACE(testing::Message() << row << " elements of " << size << " with " << route.name);
  const Places places(route, row);
  const size_t bytes = size * places.pes.size();
  std::byte *table = take(bytes);
  Bytes sent(bytes), got(bytes, blank);
  for (size_t i = 0; i < places.pes.size(); i++)
    std::memcpy(&sent[i * size], data_of(places.owners[i]) + places.indices[i] * size, size);

  shmemx_request_t request = scatter(route, table, sent.data(), places);
  request != SHMEMX_REQUEST_NULL ? shmemx_request_wait(&request, nullptr) : route.quiet();
  shmem_sync_all();
  EXPECT_TRUE(holds_only(table, Bytes(data_of(me()), data_of(me()) + bytes)));

  request = gather(route, got.data(), table, places);
  shmemx_request_wait(&request, nullptr);
  EXPECT_TRUE(holds(got.data(), sent.data(), bytes));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define ARGUMENTS(...)                                                                             \
  route, Address(dest), Address(source), __VA_OPT__(__VA_ARGS__, ) places.indices.data(),          \
      places.pes.data(), places.pes.size()
#define BLOCKING(name, ...)                                                                        \
  [&](const Route &route, void *dest, const void *source, const Places &places) {                  \
    return ROUTED_X(name)(ARGUMENTS(__VA_ARGS__)), SHMEMX_REQUEST_NULL;                            \
  }
#define STARTED(name, ...)                                                                         \
  [&](const Route &route, void *dest, const void *source, const Places &places) {                  \
    return ROUTED_X(name)(ARGUMENTS(__VA_ARGS__));                                                 \
  }

TEST_P(Indexed, EveryTypeGoesAndComesBack) {
#define BOTH(name, T)                                                                              \
  check_round_trip(route, sizeof(T), 3, BLOCKING(name##_scatter), STARTED(name##_request_gather)); \
  check_round_trip(route, sizeof(T), 3, STARTED(name##_request_scatter), BLOCKING(name##_gather));
  for (const Route &route : {routes().front(), routes().back()}) {
    RMA_TYPES(BOTH)
  }
}

TEST_P(Indexed, SizesAndCountsOfAnyKind) {
  for (const auto &shape :
       {std::pair<size_t, size_t>{8, 0}, {8, 3000}, {4, 700}, {3, 50}, {600, 9}, {9000, 2}})
    for (const Route &route : {routes().front(), routes().back()}) {
      const size_t size = shape.first, row = shape.second;
      check_round_trip(route, size, row, BLOCKING(scattermem, size),
                       STARTED(request_gathermem, size));
      check_round_trip(route, size, row, STARTED(request_scattermem, size),
                       BLOCKING(gathermem, size));
    }
}

template <class T>
void check_sums(const Route &route, const Transfer &add) {
  T *table = take<T>(n_pes());
  std::fill_n(table, n_pes(), T{1});
  shmem_barrier_all();
  Places places(route, 3);
  for (size_t &index : places.indices)
    index = index % 3 == 0 ? me() : 0; // All PEs add twice to each first element.
  const std::vector<T> terms(places.pes.size(), T{5});
  shmemx_request_t request = add(route, table, terms.data(), places);
  request != SHMEMX_REQUEST_NULL ? shmemx_request_wait(&request, nullptr) : route.quiet();
  shmem_sync_all();
  for (int index = 0; index < n_pes(); index++)
    EXPECT_EQ(table[index], T(index == 0 ? 6 + 10 * n_pes() : 6));
}

TEST_P(Indexed, SumsOfEveryTypeAreAtomic) {
#define SUMS(name, T)                                                                              \
  check_sums<T>(route, BLOCKING(name##_scatter_add));                                              \
  check_sums<T>(route, STARTED(name##_request_scatter_add));
  for (const Route &route : {routes().front(), routes().back()}) {
    EXTENDED_ATOMIC_TYPES(SUMS)
  }
}
// NOLINTEND(bugprone-macro-parentheses)

TEST_P(Indexed, ThreadsShareAContext) {
  constexpr size_t row = 500;
  long *table = take<long>(row * n_pes());
  std::fill_n(table, row * n_pes(), 0);
  shmem_barrier_all();
  const Places places(no_context, row);
  const std::vector<long> ones(places.pes.size(), 1);
  in_threads([&](int) {
    shmemx_scatter_add(table, ones.data(), places.indices.data(), places.pes.data(), ones.size());
  });
  shmem_barrier_all();
  in_threads([&](int) {
    std::vector<long> got(ones.size());
    shmemx_gather(got.data(), table, places.indices.data(), places.pes.data(), got.size());
    EXPECT_EQ(got, std::vector<long>(ones.size(), threads));
  });
}

} // namespace
} // namespace job
