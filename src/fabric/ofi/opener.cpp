#include "fabric/ofi/opener.hpp"

#include "base/random.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "fabric/ofi/tuning.hpp"
#include "job/nics.hpp"

namespace weft::fabric {
namespace {

// Puts the program's signal handlers back at the end of a scope.
class HandlersKept {
public:
  HandlersKept() {
    for (auto &[signal, action] : saved_)
      sigaction(signal, nullptr, &action);
  }
  ~HandlersKept() {
    for (const auto &[signal, action] : saved_)
      sigaction(signal, &action, nullptr);
  }
  HandlersKept(const HandlersKept &) = delete;

private:
  std::pair<int, struct sigaction> saved_[6] = {{SIGINT, {}},  {SIGTERM, {}}, {SIGBUS, {}},
                                                {SIGSEGV, {}}, {SIGABRT, {}}, {SIGUSR2, {}}};
};

} // namespace

Opener::Opener(job::Job &job, const Settings &settings, const SegmentRanges &segments)
    : job_(job), settings_(settings), segments_(segments), vantage_(job::vantage_of(job)) {
  {
    const SignalsBlocked for_threads_started_on_load;
    tune_providers(settings, job.size() > 1 ? job.name() : std::to_string(random_word()),
                   job.size());
    const ProviderScope scope;
    candidates_ = find_candidates(settings, vantage_);
  }
  open({});
}

void Opener::open(std::string_view preferred) {
  const ProviderScope scope;
  device_.reset();
  while (!device_) {
    if (candidates_.empty())
      throw Error("no libfabric provider works here:\n  {}", join(failures(), "\n  "));
    auto next = std::ranges::find(candidates_, preferred, &Candidate::provider);
    next = next == candidates_.end() ? candidates_.begin() : next;
    try_to_open(*next);
    if (!device_)
      candidates_.erase(next);
  }
  publish(job_, round_, offer_ = offer());
}

void Opener::try_to_open(const Candidate &candidate) try {
  std::optional<HandlersKept> for_the_program;
  if (candidate.traits.takes_signals)
    for_the_program.emplace();
  device_ = std::make_unique<Device>(
      job_, settings_, Candidate{Info(library().dupinfo(candidate.info.get())), candidate.traits},
      vantage_, segments_, round_);
} catch (const Error &error) {
  if (auto text = fmt::format("{}: {}", candidate.describe(), error.what());
      std::ranges::count(failures_, text, &Failure::text) == 0)
    failures_.push_back({std::string(candidate.provider()), std::move(text)});
}

std::unique_ptr<Device> Opener::agree() {
  for (std::string reason;; job_.exchange()) {
    const Verdict verdict = await_verdict(job_, round_, offer_);
    if (verdict.provider.empty())
      throw Error("{}", verdict.reason);
    if (!verdict.reason.empty())
      reason = verdict.reason;
    if (verdict.is_final) {
      if (job_.me() == WorldPe{0} && !reason.empty())
        report("libfabric", fmt::format("falling back to {}: {}", verdict.provider, reason));
      return std::move(device_);
    }
    ++round_;
    open(verdict.provider);
  }
}

std::vector<std::string> Opener::failures() const {
  std::vector<std::string> texts;
  for (const Failure &failure : failures_)
    texts.push_back(failure.text);
  return texts;
}

std::string Opener::setback() const {
  const Candidate &opened = device_->domain.choice();
  for (const Failure &failure : failures_)
    if (failure.provider != opened.provider())
      return failure.text;

  // libfabric leaves out a NIC that lacks an address or a driver, and says nothing.
  const bool was_free_to_choose = settings_.ofi_providers.empty() &&
                                  settings_.ofi_domains.empty() &&
                                  !environment_variable("FI_PROVIDER");
  if (was_free_to_choose && candidates_.front().traits.uses_sockets)
    if (const auto nic = job::active_nic())
      return fmt::format("libfabric has no provider for the NIC {}; verbs needs its driver "
                         "(ibverbs-providers), an IP address on it, and room under ulimit -l",
                         *nic);
  return {};
}

Offer Opener::offer() const {
  const Domain &domain = device_->domain;
  Offer made{std::string(domain.choice().provider()), {}, setback(), domain.nic_does_atomics()};
  for (const Candidate &candidate : candidates_)
    if (std::ranges::count(made.providers, candidate.provider()) == 0)
      made.providers.emplace_back(candidate.provider());
  if (made.opened.ends_with(";ofi_rxm"))
    made.eager_limit = rxm_eager_limit(domain.traits().uses_sockets);
  return made;
}

} // namespace weft::fabric
