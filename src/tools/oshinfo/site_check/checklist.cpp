#include "tools/oshinfo/site_check/checklist.hpp"

#include "tools/oshinfo/site_check/world.hpp"

namespace weft::site {

void Checklist::check(std::string_view name, const std::vector<Step> &steps) {
  failure_.clear();
  say("  {}:", name);
  for (const Step &step : steps) {
    step_ = step.name;
    say("{} {}", &step == &steps.front() ? "" : ",", step.name);
    shmem_barrier_all();
    step.run();
    shmem_barrier_all();
  }

  ++total_;
  const auto first = first_pe_where(!failure_.empty());
  if (!first)
    return say(" ... ok\n");
  ++failed_;
  say(" ... FAILED on {}\n", hosts_.names_where(!failure_.empty()));
  say("    {}\n", broadcast(failure_, *first));
}

void Checklist::fail(std::string_view text) {
  if (failure_.empty())
    failure_ = fmt::format("{}: PE {} on {}: {}", step_, shmem_my_pe(), hosts_.name(), text);
}

} // namespace weft::site
