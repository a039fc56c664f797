// Registered memory, and the checks of every access to it.
#pragma once

#include "object.hpp"

#include <rdma/fi_domain.h>

namespace strict {

class Region : public Object<Region, fid_mr> {
public:
  // As fi_mr_reg.
  static int open(Lifetime &domain, Bytes range, std::uint64_t access, std::uint64_t key,
                  fid_mr **out);
  ~Region();

  // A buffer that an endpoint is about to read or write for its own process.
  static void check_local(const struct fid &endpoint, void *descriptor, Bytes buffer,
                          std::uint64_t access);

  // Without FI_MR_LOCAL the provider pins a buffer that no region holds, and for writing, whatever
  // its use. Returns what the operation's call is to return.
  static int pin_for_operation(Bytes buffer);

  // rxm's first message pins a pool of buffers. Returns false if the limit refuses it.
  static bool pin_pool();

  // The memory that a peer's operation names. rxm looks an atomic's key up in a table of its own.
  static Bytes find_remote(const struct fid &endpoint, std::uint64_t key, std::uint64_t address,
                           std::size_t size, std::uint64_t access);
  static void check_atomic_key(std::uint64_t key);

  // Registrations of memory that an open region held already, and those made for one operation.
  static inline long repeated = 0;
  static inline long made_for_operations = 0;

private:
  Region(Bytes range, std::uint64_t access, std::uint64_t chosen_key);

  static bool is_held(Bytes range);

  int bind(struct fid *endpoint, std::uint64_t flags);
  int control(int command, void *argument);
  Bytes reach(const struct fid &endpoint, std::uint64_t offset, std::size_t size,
              std::uint64_t access) const;

  Bytes range_;
  std::uint64_t access_;
  const struct fid *endpoint_ = nullptr;
  bool is_enabled_ = !demands(FI_MR_ENDPOINT);
};

} // namespace strict
