#include "io/server.hpp"

namespace weft::io {
namespace {

constexpr Routine serving = "a file's I/O PE";

} // namespace

void Server::listen() {
  const auto [traffic, tag] = link_.commands();
  posted_.emplace(traffic, tag, std::nullopt, mutable_bytes_of(command_));
  link_.mailbox.post_unattended(*posted_, [this] {
    link_.engine.fibers.start(queue(), [this] {
      obey(posted_->envelope.from);
      listen();
    });
  });
}

Server::Buffer &Server::next_buffer() {
  Buffer &buffer = buffers_[turn_++ % buffers_.size()];
  link_.disk.wait(serving, buffer.last_use);
  if (!buffer.bytes)
    buffer.bytes = uninitialised_bytes(Command::largest_data);
  return buffer;
}

void Server::send_error(WorldPe client, int error) {
  link_.mailbox.send(serving, client, bytes_of(error), link_.replies());
}

void Server::obey(WorldPe client) {
  const Command command = command_;
  if (command.kind == Command::drain)
    return send_error(client, is_settled_ ? settle() : 0);
  if (command.kind == Command::settle)
    return send_error(client, settle());

  Buffer &buffer = next_buffer();
  std::byte *bytes = buffer.bytes.get();
  if (command.kind == Command::read) {
    Outcome read{};
    link_.disk.run(serving, [&] { read = store.read(command.pattern, bytes); });
    link_.mailbox.send(serving, client, {bytes, read.size}, link_.replies());
    if (read.size < command.pattern.total())
      send_error(client, read.error);
    return;
  }
  const std::size_t size =
      link_.mailbox.receive(serving, client, {bytes, Command::largest_data}, link_.data()).size;
  buffer.last_use = link_.disk.submit([=, this] {
    command.kind == Command::batch ? store.write_batch({bytes, size})
                                   : store.write(command.pattern, bytes);
  });
}

void Server::in_turn(Routine routine, const std::function<void()> &task) {
  std::atomic<bool> is_done = false;
  Fiber *const waiter = Fiber::current();
  link_.engine.fibers.start(queue(), [&, waiter] {
    task();
    is_done = true;
    if (waiter)
      waiter->wake();
  });
  while (waiter && !is_done)
    waiter->park();
  link_.engine.wait([&] { return is_done.load(); },
                    [&] {
                      return Awaited{routine, "for other PEs' I/O"};
                    });
}

void Server::write_own_batch(Routine routine, Bytes batch) {
  in_turn(routine, [&] { link_.disk.run(serving, [&] { store.write_batch(batch); }); });
}

int Server::settle() {
  is_settled_ = true;
  int error = 0;
  link_.disk.run(serving, [&] {
    if (!file_.is_private())
      store.flush();
    error = file_.settle();
  });
  return error;
}

// In turn, since the last command's task may not yet have posted the next receive.
void Server::stop(Routine routine) {
  in_turn(routine, [this] { link_.mailbox.cancel(*posted_); });
  link_.disk.run(routine, [this] { store.flush(); });
}

} // namespace weft::io
