#include "api/inspection.hpp"

#include "runtime/runtime.hpp"

void weft_inspect(weft::api::Inspection &inspection) {
  const auto &wiring = weft::runtime::running("weft_inspect").wiring;
  inspection = {.fabric = wiring.fabric ? std::optional(wiring.fabric->summary()) : std::nullopt,
                .has_virtual_host = wiring.host.neighbours().size() < wiring.job.host_pes().size(),
                .pes_per_processor = wiring.pes_per_processor};
}

bool weft_can_register(weft::Bytes buffer) try {
  if (const auto &fabric = weft::runtime::running("weft_can_register").wiring.fabric)
    fabric->close_window(fabric->open_window(buffer));
  return true;
} catch (const weft::Error &) {
  return false;
}
