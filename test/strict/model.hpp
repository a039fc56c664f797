// The strict provider stands in for cards that the project does not have. It joins the processes of
// one machine, demands what its model demands, and aborts when a rule of libfabric is broken.
//
//   STRICT_MODEL      a row of the table in model.cpp
//   STRICT_SEED       seeds refusals and delays
//   STRICT_PIN_LIMIT  replaces the model's limit on registered bytes
//   STRICT_FORGERY    see forgery.hpp
//   STRICT_COUNTS     makes each endpoint print what it started, as it closes
#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace strict {

using Bytes = std::span<std::byte>;

enum class Atomics {
  none,
  cpu,       // Atomic with the processor's own.
  card,      // Atomic only with each other.
  card_a_few // The same, and only sum and compare-and-swap.
};

struct Model {
  std::string_view name;
  const char *provider;       // It takes this provider's place, so that Weft treats it as that one.
  const char *core = nullptr; // What a utility provider claims to run over.
  int mr_mode = 0;
  std::uint64_t mode = 0;
  std::size_t key_size = 8;
  std::size_t inject_size = 64;
  std::size_t message_size = std::size_t{1} << 30;
  std::size_t queue_depth = 256;
  std::size_t pin_limit = std::size_t{3} << 29; // Under FI_MR_ALLOCATED.
  int endpoints = 64;
  Atomics atomics = Atomics::card;
  bool has_wait_descriptor = true;
  bool has_transmit_contexts = false;
  const char *uuid_variable = nullptr;
  std::string_view uuid_form = {}; // Each x is a hexadecimal digit.
};

const Model &model();
inline bool demands(int mr_mode) { return (model().mr_mode & mr_mode) != 0; }

// Aborts with the message unless the rule has been kept.
void require(bool kept, const char *violation);

// A seeded number below `bound`.
std::uint64_t roll(std::uint64_t bound);

} // namespace strict
