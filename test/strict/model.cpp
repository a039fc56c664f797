#include "model.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace strict {
namespace {

constexpr int basic_registration = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;

// Each is at least as demanding as the manual page of the provider that it is named after.
constexpr Model models[] = {
    {.name = "verbs",
     .provider = "ofi_rxm",
     .core = "verbs",
     .mr_mode = basic_registration,
     .key_size = 4,
     .atomics = Atomics::cpu,
     .adopts_local = true,
     .is_verbs = true},
    {.name = "cxi",
     .provider = "cxi",
     .mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED,
     .key_size = 4,
     .inject_size = 192,
     .polling_disarms = true},
    {.name = "efa",
     .provider = "efa",
     .mr_mode = basic_registration,
     .mode = FI_CONTEXT2,
     .key_size = 4,
     .inject_size = 0,
     .message_size = 8928,
     .atomics = Atomics::none,
     .has_wait_descriptor = false,
     .adopts_local = true,
     .aborts_on_fork = true},
    {.name = "psm3",
     .provider = "psm3",
     .mode = FI_CONTEXT,
     .has_transmit_contexts = true,
     .uuid_variable = "FI_PSM3_UUID",
     .uuid_form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
     .hides_queue_depth = true,
     .busy_error = FI_ENOSPC},
    {.name = "psm3-sockets",
     .provider = "psm3",
     .mode = FI_CONTEXT,
     .fabric = "autoselect_one:TCP-10.0.0.0/8"},
    {.name = "opx",
     .provider = "opx",
     .mode = FI_CONTEXT2,
     .has_wait_descriptor = false,
     .uuid_variable = "FI_OPX_UUID",
     .uuid_form = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
     .hides_queue_depth = true,
     .moves_tables = true,
     .takes_signals = true},
    // No real card is as short of everything.
    {.name = "frugal",
     .provider = "frugal",
     .mr_mode = FI_MR_LOCAL | FI_MR_ENDPOINT | FI_MR_ALLOCATED,
     .mode = FI_CONTEXT2,
     .key_size = 2,
     .inject_size = 7,
     .message_size = 4001,
     .queue_depth = 16,
     .endpoints = 3,
     .atomics = Atomics::card_a_few,
     .has_wait_descriptor = false},
};

Model choose_model() {
  const char *name = std::getenv("STRICT_MODEL");
  const Model *found = std::ranges::find(models, name ? name : "", &Model::name);
  require(found != std::end(models), "STRICT_MODEL names no model");
  Model chosen = *found;
  chosen.pin_limit = number_from("STRICT_PIN_LIMIT", chosen.pin_limit);
  return chosen;
}

} // namespace

std::uint64_t number_from(const char *variable, std::uint64_t when_unset) {
  const char *text = std::getenv(variable);
  return text ? std::strtoull(text, nullptr, 0) : when_unset;
}

const Model &model() {
  static const Model chosen = choose_model();
  return chosen;
}

void require(bool kept, const char *violation) {
  if (kept)
    return;
  std::fprintf(stderr, "strict provider: %s\n", violation);
  std::abort();
}

std::uint64_t roll(std::uint64_t bound) {
  static std::mt19937_64 generator(number_from("STRICT_SEED", 1) << 16 |
                                   number_from("PMIX_RANK", 0));
  return generator() % bound;
}

} // namespace strict
