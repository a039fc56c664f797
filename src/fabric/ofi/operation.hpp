// One libfabric operation, from when Weft describes it until its completion is read.
#pragma once

#include "fabric/ofi/domain.hpp"
#include "fabric/transport.hpp"

namespace weft::fabric {

// A place in another PE's memory. A message needs only the first two fields.
struct Remote {
  WorldPe pe;
  fi_addr_t endpoint;
  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

// The provider's scratch space comes first, so a completion's context is its operation.
struct alignas(cache_line) Operation : fi_context2 {
  enum class Kind { write, read, atomic, send, receive };

  // Passes the operation to libfabric and returns its result.
  ssize_t post(fid_ep *endpoint);

  Kind kind = Kind::send;
  Remote remote{};
  std::uint64_t flags = 0;
  MutableBytes local;         // In `buffer`, or the caller's own memory.
  void *descriptor = nullptr; // Of `local`.
  Bytes lent;                 // The rest of a message, which needs no descriptor.
  std::size_t rotation = 0;   // So many bytes at the start of a read move last.
  Atomic atomic{};            // Its operands and result are the first words of `buffer`.
  void *result = nullptr;     // Where `local` is copied on completion.
  Transport::Callback *callback = nullptr;

  void *buffer_descriptor = nullptr;
  MutableBytes buffer; // It lies just after this structure.
};

} // namespace weft::fabric
