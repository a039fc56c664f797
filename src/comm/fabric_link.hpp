// Letters as fabric messages. They are numbered, so they may arrive in any order, and each tells
// how many its sender has read, so that only a window of them is ever stored.
#pragma once

#include "comm/link.hpp"
#include "fabric/fabric.hpp"
#include "memory/pe_memory.hpp"

#include <vector>

namespace weft::comm {

// The messages of all of a PE's links, less inquiries. Summed over the job, the two are equal when
// none is on its way.
struct MessageCounts {
  std::atomic<std::uint64_t> sent = 0;
  std::atomic<std::uint64_t> arrived = 0;
};

class FabricLink final : public Link {
public:
  FabricLink(fabric::Fabric &fabric, WorldPe peer, memory::LifeSigns &ours, MessageCounts &counts);

  bool try_send(const Letter &letter) override;
  std::optional<Letter> peek() override;
  void pop() override;
  bool is_abandoned() override;
  void report_hold_up() override;

  void on_message(Bytes message);

  // Tells the other PE that this one has entered finalize, if it has asked to know.
  void announce_finalize();

private:
  static constexpr std::uint32_t window = 32;

  enum class Purpose : std::uint16_t { letter, status, watch, hold_up };

  struct Header {
    std::uint32_t sent; // Letters before this message.
    std::uint32_t taken;
    std::uint32_t finalizes_begun;
    Purpose purpose;
    std::uint16_t kind;
    std::uint64_t tag;
  };

  struct Arrival {
    bool present = false;
    std::uint16_t kind = 0;
    std::uint64_t tag = 0;
    std::vector<std::byte> body;
  };

  void send(Purpose purpose, const Letter &letter = {});

  fabric::Fabric &fabric_;
  WorldPe peer_;
  memory::LifeSigns &ours_;
  MessageCounts &counts_;

  std::uint32_t sent_ = 0;
  std::uint32_t taken_ = 0;
  std::uint32_t taken_reported_ = 0;
  std::uint32_t taken_by_peer_ = 0;
  std::array<Arrival, window> arrivals_;

  bool has_reported_hold_up_ = false;
  bool watching_ = false;
  bool watched_ = false;
  std::uint32_t peers_finalizes_ = 0;
  std::uint32_t sent_before_finalize_ = 0;
};

} // namespace weft::comm
