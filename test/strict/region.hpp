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

  // The memory that a peer's operation names.
  static Bytes find_remote(const struct fid &endpoint, std::uint64_t key, std::uint64_t address,
                           std::size_t size, std::uint64_t access);

private:
  Region(Bytes range, std::uint64_t access, std::uint64_t chosen_key);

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
