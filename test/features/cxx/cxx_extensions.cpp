// The parts of shmem.hpp that cxx_layer.cpp leaves out. It needs three PEs, and writes a file.
#include <shmem.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace {

using shmem::cmp;
using shmem::op;
using Longs = std::vector<long>;

int me, next, previous;

void check(bool holds, const char *condition, int line) {
  if (holds)
    return;
  std::fprintf(stderr, "line %d: %s is false\n", line, condition);
  std::_Exit(90);
}

template <class Exception, class Action>
bool throws(Action action) try {
  action();
  return false;
} catch (const Exception &) {
  return true;
}

template <class Range>
Longs all_of(const Range &range) {
  return Longs(std::begin(range), std::end(range));
}

struct Point {
  Point(int x, char name) : x(x), name(name) {}
  int x;
  char name;
};

void scalars_and_atomics() {
  shmem::symmetric_array<long> word(1);
  shmem::symmetric_array<double> real(1);
  shmem::symmetric_array<Point> points(2);
  const shmem::context context;
  long *at = word.data();
  shmem::p(at, 6, next);
  shmem::p(context, real.data(), 1.5, next);
  shmem::p(&points[0], {me, 'a'}, next);
  shmem::p(context, &points[1], {me, 'b'}, next);
  context.quiet();
  shmem::quiet();
  CHECK(shmem::g(at, next) == 6 && shmem::g(context, real.data(), next) == 1.5);
  CHECK(shmem::g(&points[0], next).x == me && shmem::g(context, &points[1], next).name == 'b');

  CHECK(shmem::atomic_fetch_add(at, 1, next) == 6 && shmem::atomic_fetch_and(at, 5, next) == 7);
  CHECK(shmem::atomic_fetch_or(at, 8, next) == 5 && shmem::atomic_fetch_xor(at, 1, next) == 13);
  CHECK(shmem::atomic_fetch_min(at, 9, next) == 12 && shmem::atomic_fetch_max(at, 11, next) == 9);
  CHECK(shmem::atomic_fetch_prod(at, 2, next) == 11 && shmem::atomic_swap(at, 3, next) == 22);
  CHECK(shmem::atomic_compare_swap(at, 3, 4, next) == 3);
  CHECK(shmem::atomic_compare_swap(context, at, 3, 5, next) == 4);
  shmem::atomic_add(context, real.data(), 2, next);
  context.fence();
  CHECK(shmem::atomic_fetch(context, real.data(), next) == 3.5);
  shmem::accumulate<op::prod>(at, std::array{5L}, next);
  shmem::fence();
  long earlier[1];
  shmem::fetch_accumulate<op::bit_xor>(earlier, at, std::array{6L}, next);
  CHECK(earlier[0] == 20 && shmem::atomic_fetch(at, next) == 18);
}

void signals_and_requests() {
  shmem::symmetric_array<long> data(4);
  shmem::symmetric_array<uint64_t> signals(3);
  std::array own{10L + me}, got{0L};
  std::array requests{shmem::put_when(&data[1], own, next, &signals[0], 1),
                      shmem::put_signal_when(&data[2], own, &signals[1], 2, shmem::signal_op::add,
                                             next, &signals[0], 1),
                      shmem::atomic_when<op::sum>(&data[3], 7, next, &signals[0], 1)};
  {
    const shmem::request withdrawn =
        shmem::atomic_when<op::sum>(&data[3], 100, next, &signals[2], 1);
  }
  CHECK(!shmem::test(&signals[2], cmp::ne, 0));
  shmem::sync_all();
  shmem::put_signal(&data[0], own, &signals[0], 1, shmem::signal_op::set, next);
  shmem::signal_add(&signals[2], 3, next);
  CHECK(shmem::signal_wait_until(&signals[1], cmp::ge, 1) == 2);
  shmem::wait_until_all(signals, cmp::gt, 0);
  CHECK(shmem::wait_until_any(signals, cmp::eq, 3) == 2 && shmem::signal_fetch(&signals[0]) == 1);
  const size_t first = shmem::wait_any(requests);
  CHECK(!requests.at(first) && requests.at((first + 1) % 3));
  shmem::wait_all(requests);
  shmem::wait_until(&data[3], cmp::eq, 7);
  shmem::barrier_all();
  CHECK(all_of(data) == Longs{10L + previous, 10L + previous, 10L + previous, 7});
  shmem::barrier_all();

  own[0] = 5;
  CHECK(shmem::request_put(&data[0], own, next).wait().size == sizeof own);
  for (shmem::request request = shmem::request_get(got, &data[0], next); !request.test();)
    shmem::progress();
  CHECK(got[0] == 5);
  shmem::put_nbi(&data[1], own, next);
  shmem::get_nbi(got, &data[3], next);
  shmem::quiet();
  CHECK(got[0] == 7 && shmem::g(&data[1], next) == 5);
}

void indexed() {
  shmem::symmetric_array<long> table(3);
  const std::vector<size_t> indices(3, me);
  const std::array pes{2, 0, 1};
  Longs values{1, 2, 3}, got(3);
  shmem::scatter(table.data(), values, indices, pes);
  shmem::quiet();
  shmem::scatter_add(table.data(), values, indices, pes);
  shmem::request_scatter_add(table.data(), values, indices, pes).wait();
  shmem::gather(got, table.data(), indices, pes);
  CHECK(got == Longs{3, 6, 9});
  shmem::request_scatter(table.data(), values, indices, pes).wait();
  shmem::request_gather(got, table.data(), indices, pes).wait();
  CHECK(got == values);
  CHECK(throws<std::length_error>([&] { shmem::gather(Longs(2), table.data(), indices, pes); }));
}

void collectives(const shmem::team &team) {
  const long rank = team.my_pe();
  shmem::symmetric_array<long> one(1), three(3), result(3);
  one[0] = rank + 1;
  for (int i = 0; i < 3; i++)
    three[i] = 10 * rank + i;
  CHECK(shmem::reduce<op::max>(team, rank) == 2);
  shmem::fcollect(team, result, one);
  CHECK(all_of(result) == Longs{1, 2, 3});
  shmem::alltoall(team, result, three);
  CHECK(all_of(result) == Longs{rank, 10 + rank, 20 + rank});
  shmem::collect(team, result.data(), Longs(rank, rank));
  CHECK(all_of(result) == Longs{1, 2, 2});
  shmem::alltoalls(team, result.data(), three.data(), 1, 1, 1);
  CHECK(result[2] == 20 + rank);
  shmem::sum_inscan(team, result, one);
  CHECK(result[0] == (rank + 1) * (rank + 2) / 2);
  shmem::sum_exscan(team, result, one);
  CHECK(result[0] == rank * (rank + 1) / 2);
  shmem::request_reduce<op::sum>(team, result, three).wait();
  CHECK(all_of(result) == Longs{30, 33, 36});
  shmem::request_alltoall(team, result, three).wait();
  CHECK(result[1] == 10 + rank);
  shmem::reduce_scatter<op::min>(team, one, three);
  CHECK(one[0] == rank);
  shmem::broadcast(team, one, 1);
  shmem::request_broadcast(team, three, 2).wait();
  CHECK(one[0] == 1 && three[1] == 21);
  shmem::request_barrier(team).wait();
  CHECK(throws<std::length_error>([&] { shmem::fcollect(team, one, one); }));

  const auto came = shmem::exchange(team, std::vector{Longs(), Longs(rank, rank), Longs{7}});
  CHECK(all_of(came) == std::array{Longs(), Longs{1, 2, 2}, Longs{7, 7, 7}}.at(rank));
  CHECK(came.from(2).size() == std::array<size_t, 3>{0, 2, 1}.at(rank));
}

void messages(const shmem::team &team) {
  const int to = shmem::team::world().translate_pe(next, team);
  Longs large(1000, me), got(1000);
  shmem::request sends[] = {shmem::request_send(large, next),
                            shmem::request_send(team, large, to, 4)};
  shmem::send(team, std::array{1L}, to);
  CHECK(shmem::recv(team, got, shmem::any_pe).size == sizeof(long) && got[0] == 1);
  while (!shmem::probe(team, shmem::any_pe, 4) || !shmem::probe(previous))
    shmem::progress();
  CHECK(shmem::request_recv(team, got, shmem::any_pe, 4).wait().pe == 2 - previous);
  CHECK(got == Longs(1000, previous) && shmem::request_recv(got, previous).wait().size == 8000);
  shmem::wait_all(sends);
  shmem::send(std::array{2L}, next);
  CHECK(shmem::recv(got, previous).pe == previous && got[0] == 2);
  CHECK(shmem::request_recv(got, me).cancel());
}

int pings = 0;
void ping() { pings++; }

void calls() {
  Longs seen;
  const shmem::remote note([&](char sign, const Point &point, double scale) {
    seen.push_back(sign == '+' && point.name == 'p' ? long(point.x * scale) : -1);
  });
  const shmem::remote<void(int)> hop([&, runs = 0](int left) mutable {
    seen.push_back(100 + ++runs);
    if (left > 0)
      hop(next, left - 1);
  });
  const shmem::remote plain(ping);
  note(next, '+', Point(me, 'p'), 2.0);
  while (seen.empty())
    shmem::call_poll();
  shmem::call_barrier();
  hop(next, 1);
  plain(0);
  shmem::call_barrier();
  CHECK(seen == Longs{2L * previous, 101, 102} && pings == (me == 0 ? 3 : 0));
}

void files(const shmem::team &team) {
  const std::string path = "cxx-extensions.data";
  const size_t rank = team.my_pe();
  Longs own{me, 10L + me}, got(9);
  shmem::file(team, path, shmem::file::replace, {1}).append(std::array{long(me)});
  CHECK(throws<int>([&] {
    const shmem::file unfinished(team, path, shmem::file::replace);
    throw 1;
  }));
  // If one PE throws, the others learn that nothing was replaced.
  CHECK(throws<std::exception>([&] {
    shmem::file unfinished(team, path, shmem::file::replace);
    if (me == 1)
      throw std::runtime_error("one PE fails");
    unfinished.close();
  }));
  {
    shmem::file file(team, path, shmem::file::update);
    CHECK(file.size() == 24 && file.read(0, got) == 3 && got[0] == 2);
    team.sync();
    file.write(24 + 8 * rank, own, 24);
    file.sync();
    CHECK(file.request_read(0, got).wait().size == 72);
    CHECK(got == Longs{2, 1, 0, 2, 1, 0, 12, 11, 10} && file.read(8 * rank, got, 24) == 3);
    CHECK(got[2] == 10 + me);
    team.barrier();
    file.write(16 * rank, own);
    file.request_write(48 + 16 * rank, own).wait();
    file.close();
  }
  shmem::file(team, path, shmem::file::replace).discard();
  CHECK(std::filesystem::file_size(path) == 96);
  CHECK(throws<std::system_error>([&] { shmem::file(team, "no/such", shmem::file::read_only); }));
}

} // namespace

int main() try {
  const shmem::runtime runtime;
  me = shmem::my_pe(), next = (me + 1) % 3, previous = (me + 2) % 3;
  const shmem::team reversed = shmem::team::of(std::array{2, 1, 0});
  scalars_and_atomics();
  signals_and_requests();
  indexed();
  collectives(reversed);
  messages(reversed);
  calls();
  files(reversed);
  std::printf("PE %d is done\n", me);
} catch (...) {
  return 90;
}
