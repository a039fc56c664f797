// An I/O PE's part of a file: it takes other PEs' commands one at a time, on a fiber, and gives the
// work to the disk as jobs.
//
//   client                               server
//     | -- write, or batch -------------> |
//     | == data, by rendezvous =========> |  once a buffer is free, which bounds memory
//     | -- read ------------------------> |
//     | <================ data, if any == |
//     | <---------------------- error --- |  only if the data was less than asked for
//     | -- drain -----------------------> |
//     | <---------------------- error --- |  the client's earlier writes are jobs by now
//     | -- settle ----------------------> |  the file will never be closed
//     | <---------------------- error --- |  the writes are in the file, or a replacement is gone
#pragma once

#include "io/disk.hpp"
#include "io/store.hpp"
#include "p2p/mailbox.hpp"

namespace weft::io {

struct Command {
  enum Kind : std::uint64_t { write, batch, read, drain, settle };
  static constexpr std::size_t largest_data = sizeof(Pattern) + stripe_size;

  Kind kind;
  Pattern pattern{};
};

// How the PEs of one file reach each other.
struct Link {
  p2p::Address commands() const { return {am::Traffic::service, derive_tag(tag, 0)}; }
  p2p::Address data() const { return {am::Traffic::service, derive_tag(tag, 1)}; }
  p2p::Address replies() const { return {am::Traffic::service, derive_tag(tag, 2)}; }

  progress::Engine &engine;
  p2p::Mailbox &mailbox;
  Disk &disk;
  std::uint64_t tag;
};

class Server {
public:
  Server(const Link &link, OpenFile &file) : store(file), link_(link), file_(file) { listen(); }

  // It takes its turn among the other PEs' batches, and keeps the turn until it is in the store.
  // Otherwise this PE would run far ahead, and its pieces would go cold while they waited for the
  // others' pieces, or even leave the store without them.
  void write_own_batch(Routine routine, Bytes batch);
  // As OpenFile::settle(), after all the writes that have come. Each later drain does so again.
  int settle();
  // Once every client has drained. The store is then idle too.
  void stop(Routine routine);

  Store store; // Only for the disk's jobs.

private:
  struct Buffer {
    std::unique_ptr<std::byte[]> bytes;
    Disk::Ticket last_use = 0;
  };

  std::uint64_t queue() const { return reinterpret_cast<std::uintptr_t>(this); }
  void in_turn(Routine routine, const std::function<void()> &task);
  Buffer &next_buffer();
  void listen();
  void obey(WorldPe client);
  void send_error(WorldPe client, int error);

  const Link &link_;
  OpenFile &file_;
  std::atomic<bool> is_settled_ = false;
  Command command_{};
  std::optional<p2p::PostedReceive> posted_;
  std::array<Buffer, 4> buffers_; // While a job writes one, the next fills.
  std::size_t turn_ = 0;
};

} // namespace weft::io
