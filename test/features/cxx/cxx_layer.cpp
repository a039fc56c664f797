// Uses all of shmem.hpp. It needs at least three PEs.
#include <shmem.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <vector>

#define CHECK(condition)                                                                           \
  ((condition) ? void() : (std::fprintf(stderr, "line %d is false\n", __LINE__), std::_Exit(90)))

namespace {

template <class T>
constexpr bool is_move_only =
    std::is_nothrow_move_constructible_v<T> &&std::is_nothrow_move_assignable_v<T> &&
    !std::is_copy_constructible_v<T>;
static_assert(is_move_only<shmem::team> && is_move_only<shmem::context> &&
              is_move_only<shmem::symmetric_array<int>>);
static_assert(sizeof(shmem::team) == sizeof(shmem_team_t) &&
              sizeof(shmem::context) == sizeof(shmem_ctx_t));

int me, pes, next, previous;

template <class Error>
bool throws(void action()) try {
  action();
  return false;
} catch (const Error &) {
  return true;
}

std::size_t heap_used() {
  std::size_t used = 0;
  shmemx_heap_info(nullptr, &used);
  return used;
}

void arrays_own_their_blocks() {
  {
    shmem::symmetric_array<double> first(1024), second(8);
    CHECK(std::accumulate(first.begin(), first.end(), 1.0) == 1);
    second = std::move(first);
    CHECK(second.size() == 1024 && heap_used() == 8192);
    CHECK(shmem::symmetric_array<int>(0).size() == 0);
  }
  CHECK(heap_used() == 0);
  CHECK(throws<std::bad_alloc>([] { shmem::symmetric_array<char>(SIZE_MAX / 4); }));
}

void ranges_travel() {
  struct Point {
    short x;
    double y;
  };
  shmem::symmetric_array<Point> points(3);
  const Point one[] = {{1, 0.5 * me}};
  shmem::put(points.data(), one, next);
  shmem::fence();
  shmem::put_notify(&points[1], std::vector<Point>{{2, 0}, {3, 1.0 * me}}, 44, next);
  const auto [id, pe] = shmem::wait_for_notice();
  CHECK(id == 44 && pe == previous && points[0].y == 0.5 * previous && points[2].y == previous);
  shmem::barrier_all();

  std::array<Point, 2> got{};
  shmem::get(got, &points[1], next);
  CHECK(got[0].x == 2 && got[1].y == me);
}

void teams_and_contexts() {
  shmem::symmetric_array<int> cell(1);
  const shmem::team backwards = shmem::team::world().split_color(0, -me);
  CHECK(backwards.my_pe() == pes - 1 - me && backwards.n_pes() == pes);
  shmem::context context(backwards);
  shmem::put(context, cell.data(), std::array{me}, pes - 1 - next);
  context.fence();
  context.quiet();
  backwards.sync();
  int got[1];
  shmem::get(context, got, cell.data(), pes - 1 - next);
  CHECK(cell[0] == previous && got[0] == me);
  context = shmem::context();
  CHECK(shmem::team::shared().n_pes() >= 1);
  CHECK(static_cast<bool>(backwards.split_strided(0, 1, 2)) == (me >= pes - 2));
  CHECK(throws<std::invalid_argument>([] { shmem::team::world().split_strided(0, 1, pes + 1); }));
  CHECK(throws<std::invalid_argument>([] { shmem::context{shmem::team()}; }));
}

template <shmem::op Op>
unsigned reduced() {
  shmem::symmetric_array<unsigned> values(2);
  if (const shmem::team pair = shmem::team::world().split_color(me < 2 ? 0 : -1)) {
    values[1] = me == 0 ? 6 : 3;
    shmem::reduce<Op>(pair, values, values);
  }
  return values[1];
}

void reductions() {
  using shmem::op;
  const std::vector results{reduced<op::sum>(),    reduced<op::prod>(),    reduced<op::min>(),
                            reduced<op::max>(),    reduced<op::bit_and>(), reduced<op::bit_or>(),
                            reduced<op::bit_xor>()};
  CHECK(me >= 2 || (results == std::vector<unsigned>{9, 18, 3, 6, 2, 7, 5}));
  CHECK(throws<std::length_error>([] {
    shmem::reduce<op::sum>(shmem::team::world(), std::array<int, 1>(), std::array<int, 2>());
  }));
}

void locks() {
  shmem::mutex mutex;
  shmem::symmetric_array<long> counter(1);
  for (int round = 0; round < 20; round++) {
    const std::lock_guard guard(mutex);
    long value[1];
    shmem::get(value, counter.data(), 0);
    shmem::put(counter.data(), std::array{value[0] + 1}, 0);
    shmem::quiet();
  }
  shmem::barrier_all();
  CHECK(me != 0 || counter[0] == 20L * pes);
  const std::unique_lock attempt(mutex, std::try_to_lock);
  shmem::symmetric_array<int> holders(1);
  holders[0] = attempt.owns_lock();
  shmem::reduce<shmem::op::sum>(shmem::team::world(), holders, holders);
  CHECK(holders[0] == 1);
}

} // namespace

int main() try {
  {
    const shmem::runtime runtime(SHMEM_THREAD_FUNNELED);
    me = shmem::my_pe(), pes = shmem::n_pes(), next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
    arrays_own_their_blocks();
    ranges_travel();
    teams_and_contexts();
    reductions();
    locks();
  }
  int is_initialized = 1;
  shmem_query_initialized(&is_initialized);
  CHECK(!is_initialized);
  std::printf("PE %d is done\n", me);
} catch (const std::exception &) {
  return 90;
}
