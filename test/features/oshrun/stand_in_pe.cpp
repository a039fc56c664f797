// Stands in for a PE in the tests of oshrun. Its arguments are steps, taken in order:
//
//   joined, left, global_exit=S   send oshrun that notice
//   exchange                      swap values with every PE through PMIx, and print what it learnt
//   connect                       call PMIx_Init, and never PMIx_Finalize
//   abort=S                       call PMIx_Abort
//
// It sends notices as the PE named by PMIX_RANK, so a shell script can run it once for each step.

#include "base/error.hpp"
#include "base/launcher_notice.hpp"

#include <pmix.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <string>

namespace {

using Event = weft::LauncherNotice::Event;

std::string variable(const char *name) {
  if (const char *value = std::getenv(name))
    return value;
  throw weft::Error("{} is not set", name);
}

void notify(Event event, int status) {
  sockaddr_un address{AF_UNIX, {}};
  const std::size_t length =
      variable(weft::launcher_socket_variable).copy(address.sun_path + 1, 99);
  const weft::LauncherNotice notice{event, std::stoi(variable("PMIX_RANK")), status};
  weft::check_system(sendto(socket(AF_UNIX, SOCK_DGRAM, 0), &notice, sizeof notice, 0,
                            reinterpret_cast<sockaddr *>(&address),
                            offsetof(sockaddr_un, sun_path) + 1 + length),
                     "send a notice");
}

void check(pmix_status_t status) {
  if (status != PMIX_SUCCESS)
    throw weft::Error("PMIx says {}", PMIx_Error_string(status));
}

pmix_value_t get(pmix_proc_t process, pmix_rank_t rank, const char *key) {
  process.rank = rank;
  pmix_value_t *value = nullptr;
  check(PMIx_Get(&process, key, nullptr, 0, &value));
  return *value;
}

pmix_proc_t join_job() {
  pmix_proc_t self{}; // PMIx 4.0.0 crashes if it is given none.
  check(PMIx_Init(&self, nullptr, 0));
  return self;
}

void exchange() {
  const pmix_proc_t self = join_job();
  pmix_value_t mine{};
  mine.type = PMIX_UINT32;
  mine.data.uint32 = 100 + self.rank;
  check(PMIx_Put(PMIX_GLOBAL, "number", &mine));
  check(PMIx_Commit());

  const pmix_info_t collect{PMIX_COLLECT_DATA, 0, {PMIX_BOOL, {.flag = true}}};
  check(PMIx_Fence(nullptr, 0, &collect, 1));

  const unsigned size = get(self, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE).data.uint32;
  fmt::print("{} of {} next {} peers {}\n", self.rank, size,
             get(self, (self.rank + 1) % size, "number").data.uint32,
             get(self, PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS).data.string);
  check(PMIx_Fence(nullptr, 0, nullptr, 0));
  check(PMIx_Finalize(nullptr, 0));
}

void take_step(const std::string &step) {
  const auto status = [&] { return std::stoi(step.substr(step.find('=') + 1)); };
  if (step == "joined") {
    notify(Event::joined, 0);
  } else if (step == "left") {
    notify(Event::left, 0);
  } else if (step.starts_with("global_exit=")) {
    notify(Event::global_exit, status());
  } else if (step == "exchange") {
    exchange();
  } else if (step == "connect") {
    join_job();
  } else if (step.starts_with("abort=")) {
    join_job();
    check(PMIx_Abort(status(), "giving up", nullptr, 0));
  } else {
    throw weft::Error("{} is not a step", step);
  }
}

} // namespace

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i)
    take_step(argv[i]);
}
