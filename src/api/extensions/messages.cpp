#include "api/extensions/messages.hpp"

namespace weft::api {
namespace {

// Among which PEs a message goes, and under what address.
struct Circle {
  explicit Circle(Routine routine) : Circle(routine, running(routine).teams.world(), {}) {}
  Circle(Routine routine, const runtime::Team &team, p2p::Address address)
      : routine(routine), runtime(running(routine)), members(team.members), list(team.list),
        address(address) {}

  WorldPe member(int pe) const {
    if (pe < 0 || pe >= members.size())
      fail(routine, "pe is {}, but this team has PEs 0 to {}", pe, members.size() - 1);
    return members[pe];
  }
  std::optional<WorldPe> sender(int pe) const {
    return pe == SHMEMX_ANY_PE ? std::nullopt : std::optional(member(pe));
  }
  shmemx_status_t status_of(p2p::Envelope envelope) const {
    return {members.rank_of(envelope.from).value_or(SHMEMX_ANY_PE), envelope.size};
  }

  // These two are for checking mode.
  void before_sending(WorldPe to) const {
    if (is_checked()) [[unlikely]]
      program::sends(routine, to, address.tag);
  }
  void after_seeing(p2p::Envelope envelope) const {
    if (is_checked()) [[unlikely]]
      program::has_received(envelope.from, address.tag);
  }

  Routine routine;
  runtime::Runtime &runtime;
  rma::Members members;
  runtime::Teams::List list; // A request may outlast the team.
  p2p::Address address;
};

Circle tagged(Routine routine, shmem_team_t handle, int tag) {
  const runtime::Team *team = running(routine).teams.find(routine, handle);
  if (!team)
    fail(routine, "team is SHMEM_TEAM_INVALID; only a team's members may use its messages");
  if (tag < 0)
    fail(routine, "tag is {}, but must not be negative; there is no wildcard for tags", tag);
  // The team's splits and requests derive theirs from small numbers.
  return {
      routine, *team, {am::Traffic::message, derive_tag(derive_tag(team->tag, 1ULL << 63), tag)}};
}

struct Sending final : runtime::Request {
  Sending(const Circle &circle, Bytes data, int pe)
      : Request(circle.routine), mailbox(circle.runtime.mailbox), pe(pe),
        send(std::make_shared<p2p::StartedSend>(circle.routine, circle.member(pe), data,
                                                circle.address)) {}
  // At the last finalize, an offer may never have been accepted.
  ~Sending() override {
    if (!send->is_done && send->posted)
      mailbox.cancel(*send->posted);
  }

  bool test(Routine) override { return send->is_done; }
  shmemx_status_t status() const override { return {pe, send->data.size()}; }

  p2p::Mailbox &mailbox;
  const int pe;
  const std::shared_ptr<p2p::StartedSend> send;
};

struct Reception final : runtime::Request {
  Reception(const Circle &circle, MutableBytes into, int pe)
      : Request(circle.routine), circle(circle),
        receive(circle.routine, circle.sender(pe), into, circle.address) {}

  bool test(Routine) override { return receive.is_done; }
  bool cancel() override { return circle.runtime.mailbox.cancel(receive.posted); }
  shmemx_status_t status() const override { return circle.status_of(receive.posted.envelope); }

  const Circle circle;
  p2p::StartedReceive receive;
};

[[gnu::always_inline]] inline void send_in(const Circle &circle, const void *source,
                                           std::size_t size, int pe) {
  const WorldPe to = circle.member(pe);
  const Bytes data = private_buffer(circle.routine, "source", source, size);
  note_buffer(circle.routine, Use::read, data);
  circle.before_sending(to);
  circle.runtime.mailbox.send(circle.routine, to, data, circle.address);
  count_message(circle.runtime, size, to, rma::Path::native);
}

[[gnu::always_inline]] inline void receive_in(const Circle &circle, void *dest, std::size_t size,
                                              int pe, shmemx_status_t *status) {
  const p2p::Envelope envelope = circle.runtime.mailbox.receive(
      circle.routine, circle.sender(pe), private_buffer(circle.routine, "dest", dest, size),
      circle.address);
  circle.after_seeing(envelope);
  note_buffer(circle.routine, Use::write, {static_cast<std::byte *>(dest), envelope.size});
  if (status)
    *status = circle.status_of(envelope);
}

int probe_in(const Circle &circle, int pe, shmemx_status_t *status) {
  const auto envelope = circle.runtime.mailbox.probe(circle.sender(pe), circle.address);
  if (!envelope)
    return wait_briefly(), 0;
  circle.after_seeing(*envelope);
  if (status)
    *status = circle.status_of(*envelope);
  return 1;
}

shmemx_request_t start_send_in(const Circle &circle, const void *source, std::size_t size, int pe) {
  const auto request =
      std::make_shared<Sending>(circle, private_buffer(circle.routine, "source", source, size), pe);
  if (is_checked())
    program::uses(*request, Use::read, request->send->data);
  circle.before_sending(request->send->to);
  circle.runtime.mailbox.start(request->send);
  count_message(circle.runtime, size, request->send->to, rma::Path::native);
  return circle.runtime.requests.add(request);
}

shmemx_request_t start_receive_in(const Circle &circle, void *dest, std::size_t size, int pe) {
  const auto request =
      std::make_shared<Reception>(circle, private_buffer(circle.routine, "dest", dest, size), pe);
  if (is_checked())
    program::starts_receiving(*request, request->receive);
  circle.runtime.mailbox.start(request->receive);
  return circle.runtime.requests.add(request);
}

} // namespace

MutableBytes private_buffer(Routine routine, const char *name, const void *buffer,
                            std::size_t size) {
  if (size > 0)
    rma::check_not_null(routine, name, buffer);
  if (size > PTRDIFF_MAX)
    fail(routine, "size is {}, which no buffer can have; was it negative?", size);
  if (is_checked()) [[unlikely]]
    program::passes_buffer(routine, {name, buffer}, size);
  return {static_cast<std::byte *>(const_cast<void *>(buffer)), size};
}

void send(Routine routine, const void *source, std::size_t size, int pe) {
  send_in(Circle(routine), source, size, pe);
}

void recv(Routine routine, void *dest, std::size_t size, int pe, shmemx_status_t *status) {
  receive_in(Circle(routine), dest, size, pe, status);
}

int probe(Routine routine, int pe, shmemx_status_t *status) {
  return probe_in(Circle(routine), pe, status);
}

shmemx_request_t request_send(Routine routine, const void *source, std::size_t size, int pe) {
  return start_send_in(Circle(routine), source, size, pe);
}

shmemx_request_t request_recv(Routine routine, void *dest, std::size_t size, int pe) {
  return start_receive_in(Circle(routine), dest, size, pe);
}

void team_send(Routine routine, shmem_team_t team, const void *source, std::size_t size, int pe,
               int tag) {
  send_in(tagged(routine, team, tag), source, size, pe);
}

void team_recv(Routine routine, shmem_team_t team, void *dest, std::size_t size, int pe, int tag,
               shmemx_status_t *status) {
  receive_in(tagged(routine, team, tag), dest, size, pe, status);
}

int team_probe(Routine routine, shmem_team_t team, int pe, int tag, shmemx_status_t *status) {
  return probe_in(tagged(routine, team, tag), pe, status);
}

shmemx_request_t team_request_send(Routine routine, shmem_team_t team, const void *source,
                                   std::size_t size, int pe, int tag) {
  return start_send_in(tagged(routine, team, tag), source, size, pe);
}

shmemx_request_t team_request_recv(Routine routine, shmem_team_t team, void *dest, std::size_t size,
                                   int pe, int tag) {
  return start_receive_in(tagged(routine, team, tag), dest, size, pe);
}

} // namespace weft::api
