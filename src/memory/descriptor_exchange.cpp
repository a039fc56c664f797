#include "memory/descriptor_exchange.hpp"

#include "base/abstract_socket.hpp"
#include "base/random.hpp"

#include <algorithm>

namespace weft::memory {
namespace {

constexpr const char *socket_key = "weft.socket";

// Descriptors in flight count against the user's limit, so each parcel is acknowledged.
constexpr std::size_t parcel_size = 64;

AbstractAddress address_for(std::uint64_t name) {
  return AbstractAddress(fmt::format("weft-{:016x}", name));
}

Descriptor open_socket() {
  return Descriptor(
      check_system(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a socket"));
}

bool is_same_user(const Descriptor &connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

// A number, and descriptors with it.
struct Parcel {
  explicit Parcel(std::size_t count) {
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0;
  }

  std::size_t number = 0;
  iovec body{&number, sizeof number};
  alignas(cmsghdr) char control[CMSG_SPACE(parcel_size * sizeof(int))]{};
  msghdr header{};
};

void send(const Descriptor &connection, std::size_t number, std::span<const int> fds) {
  Parcel parcel(fds.size());
  parcel.number = number;
  if (cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header)) {
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  check_system(TEMP_FAILURE_RETRY(sendmsg(connection.get(), &parcel.header, MSG_NOSIGNAL)),
               "share memory with a PE of this host");
}

std::pair<std::size_t, std::vector<Descriptor>> receive(const Descriptor &connection) {
  Parcel parcel(parcel_size);
  if (TEMP_FAILURE_RETRY(recvmsg(connection.get(), &parcel.header, MSG_CMSG_CLOEXEC)) <= 0)
    throw Error("a PE of this host ended during start-up");
  if (parcel.header.msg_flags & MSG_CTRUNC)
    throw Error("cannot share memory with the PEs of this host: too many open files (ulimit -n)");

  std::vector<Descriptor> fds;
  if (const cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header))
    for (const int fd : std::span(reinterpret_cast<const int *>(CMSG_DATA(rights)),
                                  (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int)))
      fds.emplace_back(fd);
  return {parcel.number, std::move(fds)};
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

void DescriptorExchange::run(int own_fd, const Use &use) {
  if (neighbours_.front() == job_.me())
    serve(own_fd, use);
  else
    ask(own_fd, use);
}

void DescriptorExchange::serve(int own_fd, const Use &use) {
  std::vector<Descriptor> connections;
  std::vector<Descriptor> received;
  std::vector<int> fds(neighbours_.size(), own_fd);
  while (connections.size() + 1 < neighbours_.size()) {
    Descriptor connection(
        check_system(TEMP_FAILURE_RETRY(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)),
                     "accept a PE of this host"));
    if (!is_same_user(connection))
      continue;
    auto [index, file] = receive(connection);
    fds.at(index) = received.emplace_back(std::move(file.at(0))).get();
    connections.push_back(std::move(connection));
  }

  for (const Descriptor &connection : connections)
    for (std::size_t first = 0; first < fds.size(); first += parcel_size) {
      send(connection, first,
           std::span(fds).subspan(first, std::min(parcel_size, fds.size() - first)));
      receive(connection);
    }
  for (std::size_t index = 0; index < fds.size(); ++index)
    use(index, fds[index]);
}

void DescriptorExchange::ask(int own_fd, const Use &use) {
  const AbstractAddress address =
      address_for(job_.lookup<std::uint64_t>(neighbours_.front(), socket_key));
  const Descriptor connection = open_socket();
  check_system(TEMP_FAILURE_RETRY(connect(connection.get(), address.get(), address.size())),
               "reach the first PE of this host (do they share a network namespace?)");
  if (!is_same_user(connection))
    throw Error("the first PE of this host belongs to another user");

  send(connection, std::ranges::find(neighbours_, job_.me()) - neighbours_.begin(), {&own_fd, 1});
  for (std::size_t index = 0; index < neighbours_.size();) {
    const std::vector<Descriptor> files = receive(connection).second;
    send(connection, index, {});
    for (const Descriptor &file : files)
      use(index++, file.get());
  }
}

} // namespace weft::memory
