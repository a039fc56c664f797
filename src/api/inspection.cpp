#include "api/inspection.hpp"

#include "runtime/runtime.hpp"

void weft_inspect(weft::api::Inspection &inspection) {
  const auto &wiring = weft::runtime::running("weft_inspect").wiring;
  inspection = {.fabric = wiring.fabric ? std::optional(wiring.fabric->summary()) : std::nullopt,
                .has_virtual_host = wiring.host.neighbours().size() < wiring.job.host_pes().size(),
                .pes_per_processor = wiring.pes_per_processor};
}
