// Usage: left_undone SCENARIO finalize|return
// Each scenario ends with something left undone. With `return`, no PE calls shmem_finalize.
#include <shmem.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

int me;
int pes;
int handler;

// It prints what the handlers have stored, and is gone before the library's own destructor runs.
struct Tally {
  ~Tally() { std::printf("PE %d ran %zu\n", me, seen.size()); }
  std::vector<int> seen;
} tally;

int next_pe() { return (me + 1) % pes; }

void pass_on(const void *payload, std::size_t, int, void *) {
  const int hops = *static_cast<const int *>(payload) - 1;
  tally.seen.push_back(hops);
  if (hops > 0)
    shmemx_call(handler, &hops, sizeof hops, next_pe());
}

void start_call(int hops) {
  if (me == 0)
    shmemx_call(handler, &hops, sizeof hops, 1);
}

void calls() {
  handler = shmemx_call_register(pass_on, nullptr);
  start_call(30);
}

// More than its credit, so the caller waits for PEs that are ending already.
void flood() {
  handler = shmemx_call_register(pass_on, nullptr);
  const std::vector<int> payload(5000, 1);
  for (int count = 0; me == 0 && count < 200; ++count)
    shmemx_call(handler, payload.data(), payload.size() * sizeof(int), 1);
}

void only_one_finalizes() {
  calls();
  if (me == 1)
    shmem_finalize();
}

void init_again() {
  calls();
  shmem_finalize();
  shmem_init();
  calls();
}

void destroyed_remote() {
  std::vector<int> local;
  const shmem::remote insert([&](int value) { local.push_back(value); });
  if (me == 0)
    insert(1, 7);
}

void call_in_exit_handler() {
  std::atexit([] {
    shmem_barrier_all(); // Every PE has finished running calls.
    start_call(1);
  });
  handler = shmemx_call_register(pass_on, nullptr);
}

void barrier_in_exit_handler() {
  std::atexit([] {
    start_call(3);
    shmemx_call_barrier();
  });
  calls();
}

void skipped_barrier() {
  handler = shmemx_call_register(pass_on, nullptr);
  if (me == 0)
    shmem_barrier_all();
}

void endless_wait() {
  static long flag;
  handler = shmemx_call_register(pass_on, nullptr);
  if (me == 0)
    shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

void failure() {
  calls();
  static long flag;
  if (me == 0)
    std::exit(3);
  shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

void mail() {
  static char data[5000];
  if (me != 0)
    return;
  shmemx_send(data, 8, 0);
  shmemx_send(data, 16, 1);
  shmemx_team_send(SHMEM_TEAM_WORLD, data, 16, 1, 4);
  shmemx_request_send(data, sizeof data, 2);
  for (int id = 0; id < 3; ++id)
    shmemx_putmem_notify(data, data, 0, id, 2);
}

void unfired() {
  static std::uint64_t trigger = 2;
  static long value;
  if (me == 1)
    shmemx_long_put_when(&value, &value, 1, 2, &trigger, 5);
}

void due() {
  static std::uint64_t trigger;
  static long value;
  shmemx_long_atomic_when(&value, 1, SHMEMX_OP_SUM, next_pe(), &trigger, 1);
  shmem_uint64_atomic_set(&trigger, 1, me);
  shmem_quiet();
  shmem_finalize();
  tally.seen.resize(value);
}

} // namespace

int main(int, char **argv) {
  const std::string name = argv[1];
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  int on_stack = 0;
  if (name == "state_on_stack") {
    handler = shmemx_call_register(pass_on, &on_stack);
    start_call(1);
  } else {
    std::map<std::string, void (*)()>{{"calls", calls},
                                      {"flood", flood},
                                      {"only_one_finalizes", only_one_finalizes},
                                      {"init_again", init_again},
                                      {"destroyed_remote", destroyed_remote},
                                      {"call_in_exit_handler", call_in_exit_handler},
                                      {"barrier_in_exit_handler", barrier_in_exit_handler},
                                      {"skipped_barrier", skipped_barrier},
                                      {"endless_wait", endless_wait},
                                      {"failure", failure},
                                      {"mail", mail},
                                      {"unfired", unfired},
                                      {"due", due}}
        .at(name)();
  }
  if (argv[2] == std::string("finalize"))
    shmem_finalize();
}
