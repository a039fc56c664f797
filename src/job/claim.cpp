#include "job/claim.hpp"

#include "base/abstract_socket.hpp"
#include "base/error.hpp"
#include "base/kept_descriptor.hpp"
#include "base/settings.hpp"

#include <pthread.h>

namespace weft::job {
namespace {

// Containers may reuse a job's name, but the server's address has a port that is its own.
AbstractAddress claim_address() {
  std::string identity;
  for (const char *name : {"PMIX_NAMESPACE", "PMIX_RANK", "PMIX_SERVER_URI2", "PMIX_SERVER_URI4"})
    identity += fmt::format("{}\n", environment_variable(name).value_or(""));
  return AbstractAddress(fmt::format("weft-pe-{:016x}", std::hash<std::string>{}(identity)));
}

} // namespace

bool claim_identity() {
  if (!environment_variable("PMIX_NAMESPACE"))
    return true;
  const AbstractAddress address = claim_address();
  const Descriptor claim(check_system(
      socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket"));
  if (bind(claim.get(), address.get(), address.size()) != 0) {
    // Any user can take a name. The holder never accepts, so its queue fills in the end.
    if (connect(claim.get(), address.get(), address.size()) != 0)
      return errno != EAGAIN;
    return !is_same_user(claim);
  }
  listen(claim.get(), SOMAXCONN);
  static auto &held = *new KeptDescriptor(claim);
  pthread_atfork(nullptr, nullptr, [] { held = {}; }); // A child may outlive the PE.
  return true;
}

} // namespace weft::job
