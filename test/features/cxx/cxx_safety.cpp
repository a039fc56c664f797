// Usage: cxx_safety SCENARIO [ARGUMENT]
// Ways in which a C++ program could lose or invent data. The file is "state", in the working
// folder.
#include <shmem.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace {

using shmem::file;
using shmem::op;

const shmem::team world = shmem::team::world();
std::string_view argument;

int all_return_early() {
  const shmem::runtime runtime;
  file state(world, "state", file::replace);
  state.append("half");
  return 0;
}

// The argument says what the other PEs do meanwhile.
int one_returns_early() {
  const shmem::runtime runtime;
  const shmem::symmetric_array<int> flag(1);
  file state(world, "state", file::replace);
  state.append("half");
  if (shmem::my_pe() == 1)
    return 1;
  if (argument == "append")
    state.append("the rest");
  if (argument == "wait")
    shmem::wait_until(const_cast<int *>(flag.data()), shmem::cmp::ne, 0);
  state.close();
  return 0;
}

// The first of PE 1's destructors is collective.
int one_is_held_by_a_destructor() {
  const shmem::runtime runtime;
  file state(world, "state", argument == "close" ? file::update : file::replace);
  const shmem::symmetric_array<int> cells(argument == "close" ? 0 : 1);
  if (shmem::my_pe() == 1)
    return 1;
  if (argument == "close")
    shmem::barrier_all();
  state.append("the rest");
  state.close();
  return 0;
}

int caller_gives_the_status() {
  shmem_init();
  [] {
    file state(world, "state", file::replace);
    state.append("half");
  }();
  std::puts("the caller has its say");
  return std::atoi(argument.data());
}

int replace() {
  const shmem::runtime runtime;
  const std::array own{char('a' + shmem::my_pe())};
  const uint64_t offset = shmem::my_pe();
  if (argument == "append") {
    file(world, "state", file::replace).append(own);
  } else if (argument == "write") {
    file(world, "state", file::replace).write(offset, own);
  } else if (argument == "strided") {
    file(world, "state", file::replace).write(offset, own, 2);
  } else if (argument == "request") {
    file(world, "state", file::replace).request_write(offset, own).wait();
  } else {
    file first(world, "state", argument == "update" ? file::update : file::replace);
    first.write(offset, own);
    file moved = std::move(first);
    if (argument == "close")
      moved.close();
    if (argument == "discard")
      moved.discard();
  }
  return 0;
}

int write_text() {
  const shmem::runtime runtime;
  static const char unterminated[] = {'u', 'v'};
  char buffer[3] = {'b', 'c', '\0'};
  const char(&constant_buffer)[3] = buffer;
  file state(world, "state", file::replace);
  state.append("hi\n");
  state.append("");
  state.append("a\0b");
  state.append(u"w");
  state.append(unterminated);
  state.append(buffer);
  state.append(constant_buffer);
  state.append(std::string("s\0", 2));
  state.append("......");
  const uint64_t dots = state.size() - 6;
  state.write(dots, "1");
  state.request_write(dots + 2, "2").wait();
  state.write(dots + 4, "3", 1);
  state.close();
  return 0;
}

struct Custom {};

void throw_argument() {
  if (argument == "standard")
    throw std::out_of_range("no such key");
  if (argument == "literal")
    throw "no such key";
  if (argument == "string")
    throw std::string("no such key");
  throw Custom();
}

int throw_in_lambda() try {
  const shmem::runtime runtime;
  const shmem::remote call([](int) { throw_argument(); });
  if (shmem::my_pe() == 0)
    call(1, 7);
  shmem::call_barrier();
  return 0;
} catch (...) {
  return 0;
}

int throw_in_c_handler() {
  shmem_init();
  const int handler =
      shmemx_call_register([](const void *, size_t, int, void *) { throw_argument(); }, nullptr);
  const std::vector<char> long_payload(100000);
  if (shmem_my_pe() == 0)
    shmemx_call(handler, long_payload.data(), long_payload.size(), 1);
  try {
    while (shmem_my_pe() == 1)
      shmemx_call_poll();
  } catch (...) {
    return 0;
  }
  shmemx_call_barrier();
  return 0;
}

int throw_in_allgather() try {
  shmemx_init_attr_t attributes{};
  attributes.n_pes = 1;
  attributes.allgather = [](void *, const void *, size_t, void *) {
    throw_argument();
    return 0;
  };
  return shmemx_init_attr(&attributes, SHMEM_THREAD_SINGLE, nullptr) != 0;
} catch (...) {
  return 0;
}

int private_collectives() {
  const shmem::runtime runtime;
  std::vector<long> one{1}, two{1, 2}, result(2);
  shmem::symmetric_array<long> symmetric(2);
  shmem::reduce<op::sum>(world, result, two);
  shmem::request_reduce<op::sum>(world, result, two).wait();
  shmem::reduce_scatter<op::sum>(world, result = {0}, two);
  result.resize(2);
  shmem::sum_inscan(world, result, two);
  shmem::sum_exscan(world, symmetric, two);
  shmem::broadcast(world, result, 0);
  shmem::request_broadcast(world, result, 1).wait();
  shmem::fcollect(world, result, one);
  shmem::collect(world, result.data(), one);
  shmem::alltoall(world, result, two);
  shmem::request_alltoall(world, result, two).wait();
  std::printf("%d\n", shmem::reduce<op::sum>(world, shmem::my_pe() + 1));
  if (argument == "then_in_c")
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, symmetric.data(), two.data(), 2);
  return 0;
}

} // namespace

int main(int argc, char **argv) try {
  const std::map<std::string_view, int (*)()> scenarios{
      {"all_return_early", all_return_early},
      {"one_returns_early", one_returns_early},
      {"one_is_held_by_a_destructor", one_is_held_by_a_destructor},
      {"caller_gives_the_status", caller_gives_the_status},
      {"replace", replace},
      {"write_text", write_text},
      {"throw_in_lambda", throw_in_lambda},
      {"throw_in_c_handler", throw_in_c_handler},
      {"throw_in_allgather", throw_in_allgather},
      {"private_collectives", private_collectives}};
  argument = argc > 2 ? argv[2] : "";
  return scenarios.at(argv[1])();
} catch (...) {
  return 90;
}
