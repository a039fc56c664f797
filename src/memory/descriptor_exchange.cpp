#include "memory/descriptor_exchange.hpp"

#include "base/abstract_socket.hpp"
#include "base/random.hpp"
#include "job/blame.hpp"

#include <algorithm>

namespace weft::memory {
namespace {

constexpr const char *socket_key = "weft.socket";

// The most that Linux passes at once. Descriptors in flight count against the user's limit, so
// each parcel is acknowledged.
constexpr std::size_t parcel_size = 253;

AbstractAddress address_for(std::uint64_t name) {
  return AbstractAddress(fmt::format("weft-{:016x}", name));
}

Descriptor open_socket() {
  return Descriptor(
      check_system(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a socket"));
}

struct Label {
  std::uint32_t index; // Of the neighbour whose file comes first.
  std::uint32_t needs_fabric;
};

// A label, and descriptors with it.
struct Parcel {
  explicit Parcel(std::size_t count) {
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0;
  }

  Label label{};
  iovec body{&label, sizeof label};
  alignas(cmsghdr) char control[CMSG_SPACE(parcel_size * sizeof(int))]{};
  msghdr header{};
};

void send(const Descriptor &connection, Label label, std::span<const int> fds) {
  Parcel parcel(fds.size());
  parcel.label = label;
  if (cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header)) {
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  check_system(TEMP_FAILURE_RETRY(sendmsg(connection.get(), &parcel.header, MSG_NOSIGNAL)),
               "share memory with a PE of this host");
}

std::pair<Label, std::vector<KeptDescriptor>> receive(const Descriptor &connection) {
  Parcel parcel(parcel_size);
  if (TEMP_FAILURE_RETRY(recvmsg(connection.get(), &parcel.header, MSG_CMSG_CLOEXEC)) <= 0)
    throw Error("a PE of this host ended during start-up");
  if (parcel.header.msg_flags & MSG_CTRUNC)
    throw Error("cannot share memory with the PEs of this host: too many open files (ulimit -n)");

  std::vector<KeptDescriptor> fds;
  if (const cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header))
    for (const int fd : std::span(reinterpret_cast<const int *>(CMSG_DATA(rights)),
                                  (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int)))
      fds.emplace_back(Descriptor(fd));
  return {parcel.label, std::move(fds)};
}

} // namespace

DescriptorExchange::DescriptorExchange(job::Job &job, std::vector<WorldPe> neighbours)
    : job_(job), neighbours_(std::move(neighbours)) {
  if (neighbours_.size() == 1 || neighbours_.front() != job.me())
    return;
  const std::uint64_t name = random_word();
  const AbstractAddress address = address_for(name);
  listener_ = open_socket();
  check_system(bind(listener_.get(), address.get(), address.size()), "name a socket");
  check_system(listen(listener_.get(), SOMAXCONN), "listen for the PEs of this host");
  job.publish(socket_key, bytes_of(name));
}

DescriptorExchange::Outcome DescriptorExchange::run(int own_fd, bool needs_fabric) try {
  return neighbours_.front() == job_.me() ? serve(own_fd, needs_fabric) : ask(own_fd, needs_fabric);
} catch (const Error &) {
  job::let_launcher_find_the_cause();
  throw;
}

DescriptorExchange::Outcome DescriptorExchange::serve(int own_fd, bool needs_fabric) {
  Outcome outcome{std::vector<KeptDescriptor>(neighbours_.size()), needs_fabric};
  std::vector<Descriptor> connections;
  std::vector<int> fds(neighbours_.size(), own_fd);
  while (connections.size() + 1 < neighbours_.size()) {
    Descriptor connection(
        check_system(TEMP_FAILURE_RETRY(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)),
                     "accept a PE of this host"));
    if (!is_same_user(connection))
      continue;
    auto [label, file] = receive(connection);
    fds.at(label.index) = file.at(0).get();
    outcome.files[label.index] = std::move(file[0]);
    outcome.any_needs_fabric |= label.needs_fabric != 0;
    connections.push_back(std::move(connection));
  }

  for (const Descriptor &connection : connections)
    for (std::uint32_t first = 0; first < fds.size(); first += parcel_size) {
      send(connection, {first, outcome.any_needs_fabric},
           std::span(fds).subspan(first, std::min(parcel_size, fds.size() - first)));
      receive(connection);
    }

  // All go together. A PE that went as soon as it was served would poll in the first collective,
  // and take the processor from those that it waits for.
  for (const Descriptor &connection : connections)
    send(connection, {}, {});
  return outcome;
}

DescriptorExchange::Outcome DescriptorExchange::ask(int own_fd, bool needs_fabric) {
  const AbstractAddress address =
      address_for(job_.lookup<std::uint64_t>(neighbours_.front(), socket_key));
  const Descriptor connection = open_socket();
  check_system(TEMP_FAILURE_RETRY(connect(connection.get(), address.get(), address.size())),
               "reach the first PE of this host (do they share a network namespace?)");
  if (!is_same_user(connection))
    throw Error("the first PE of this host belongs to another user");
  const std::uint32_t own_index = std::ranges::find(neighbours_, job_.me()) - neighbours_.begin();
  send(connection, {own_index, needs_fabric}, {&own_fd, 1});

  Outcome outcome{};
  while (outcome.files.size() < neighbours_.size()) {
    auto [label, files] = receive(connection);
    send(connection, {}, {});
    std::ranges::move(files, std::back_inserter(outcome.files));
    outcome.any_needs_fabric = label.needs_fabric != 0;
  }
  outcome.files[own_index] = {};

  receive(connection); // The word to go.
  return outcome;
}

} // namespace weft::memory
