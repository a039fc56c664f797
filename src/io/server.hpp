// An I/O PE's part of a file: it takes other PEs' commands one at a time, on a fiber, and gives the
// work to the disk as jobs.
//
//   client                               server
//     | -- write, or batch -------------> |
//     | == data, by rendezvous =========> |  once a buffer is free, which bounds memory
//     | -- read ------------------------> |
//     | <================ data, if any == |
//     | -- drain -----------------------> |
//     | <-------------------- nothing --- |  the client's earlier writes are jobs by now
#pragma once

#include "comm/mailbox.hpp"
#include "io/disk.hpp"
#include "io/store.hpp"

namespace weft::io {

struct Command {
  enum Kind : std::uint64_t { write, batch, read, drain };
  static constexpr std::size_t largest_data = sizeof(Pattern) + stripe_size;

  Kind kind;
  Pattern pattern{};
};

// How the PEs of one file reach each other.
struct Link {
  comm::Address commands() const { return {comm::Traffic::file, derive_tag(tag, 0)}; }
  comm::Address data() const { return {comm::Traffic::file, derive_tag(tag, 1)}; }
  comm::Address replies() const { return {comm::Traffic::file, derive_tag(tag, 2)}; }

  comm::Engine &engine;
  comm::Mailbox &mailbox;
  Disk &disk;
  std::uint64_t tag;
};

class Server {
public:
  Server(const Link &link, OpenFile &file) : store(file), link_(link) { listen(); }

  // It takes its turn among the other PEs' batches. Or one would run far ahead of the rest, and
  // its pieces leave the store before theirs had come.
  void write_own_batch(Routine routine, Bytes batch);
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

  const Link &link_;
  Command command_{};
  std::optional<comm::PostedReceive> posted_;
  std::array<Buffer, 4> buffers_; // While a job writes one, the next fills.
  std::size_t turn_ = 0;
};

} // namespace weft::io
