// Carries out what peers ask of this process.
#include "endpoint.hpp"
#include "forgery.hpp"
#include "region.hpp"

#include <atomic>
#include <cstring>
#include <thread>

namespace strict {
namespace {

std::uint64_t outcome(const Header &request, std::uint64_t earlier) {
  switch (request.op) {
  case FI_ATOMIC_WRITE: return request.operand;
  case FI_CSWAP: return earlier == request.expected ? request.operand : earlier;
  case FI_SUM: return earlier + request.operand;
  case FI_BAND: return earlier & request.operand;
  case FI_BOR: return earlier | request.operand;
  case FI_BXOR: return earlier ^ request.operand;
  default: return earlier;
  }
}

// Leaves the word's earlier value in `fetched`.
template <class Word>
void apply(const Header &request, Bytes memory, Bytes fetched) {
  require(reinterpret_cast<std::uintptr_t>(memory.data()) % sizeof(Word) == 0,
          "the atomic's word is misaligned");
  const std::atomic_ref word(*reinterpret_cast<Word *>(memory.data()));
  Word earlier = word;
  if (model().atomics == Atomics::cpu) {
    while (!word.compare_exchange_weak(earlier, outcome(request, earlier)))
      ;
  } else if (const Word later = outcome(request, earlier); later != earlier) {
    // A card reads and writes across a bus. What a processor does in between is lost.
    if (roll(8) == 0)
      std::this_thread::yield();
    word = later;
  }
  std::memcpy(fetched.data(), &earlier, sizeof earlier);
}

} // namespace

bool offers_atomic(fi_datatype type, fi_op op) {
  if (model().atomics == Atomics::none || (type != FI_UINT32 && type != FI_UINT64))
    return false;
  switch (op) {
  case FI_SUM:
  case FI_CSWAP: return true;
  case FI_ATOMIC_READ:
  case FI_ATOMIC_WRITE:
  case FI_BAND:
  case FI_BOR:
  case FI_BXOR: return model().atomics != Atomics::card_a_few;
  default: return false;
  }
}

void Endpoint::serve(const Packet &packet) {
  const Header &request = packet.header;
  const auto memory = [&](std::uint64_t access) {
    return Region::find_remote(fid, request.key, request.address + request.offset, request.size,
                               access);
  };
  std::array<std::byte, 8> word;
  Packet reply{request, {}};
  reply.header.kind = Header::reply;

  if (request.kind == Header::message) {
    if (auto forged = forge(packet.payload))
      unmatched_.push_back(std::move(*forged));
    unmatched_.emplace_back(packet.payload.begin(), packet.payload.end());
    match_messages();
  } else if (request.kind == Header::write) {
    std::ranges::copy(packet.payload, memory(FI_REMOTE_WRITE).begin());
  } else if (request.kind == Header::read) {
    reply.payload = memory(FI_REMOTE_READ);
  } else {
    reply.payload = Bytes(word).first(request.size);
    (request.size == 4
         ? apply<std::uint32_t>
         : apply<std::uint64_t>)(request, memory(FI_REMOTE_READ | FI_REMOTE_WRITE), reply.payload);
  }
  if (request.operation != 0)
    wire_.send(request.from, reply, Wire::Payload::copied);
}

void Endpoint::match_messages() {
  for (; !receives_.empty() && !unmatched_.empty(); receives_.pop_front(), unmatched_.pop_front()) {
    const Operation &receive = receives_.front();
    const std::vector<std::byte> &message = unmatched_.front();
    check_buffers(receive);
    require(message.size() <= receive.dest.bytes.size(), "the message is longer than its buffer");
    std::ranges::copy(message, receive.dest.bytes.begin());
    completed_.push_back({receive.context, FI_RECV | FI_MSG, message.size()});
  }
}

} // namespace strict
