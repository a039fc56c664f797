// The list of scenarios. This is the one unit that holds Weft's code, and it is compiled with
// -fsanitize=thread, so that system.cpp hears of each plain access.
#include "scenarios/doorbell.hpp"
#include "scenarios/express.hpp"
#include "scenarios/inbox.hpp"
#include "scenarios/locks.hpp"
#include "scenarios/peer_set.hpp"

void weft::fail_with(std::string_view, std::string_view text) {
  weak_memory::expect(false, std::string(text).c_str());
  std::abort();
}

namespace weak_memory {
namespace {

template <class Kind>
Scenario *make() {
  return new Kind;
}

constexpr ScenarioRow rows[] = {
    {"empty-inbox", 1000, make<EmptyInbox>},
    {"full-slots", 200, make<FullSlots>},
    {"full-ring", 300, make<FullRing>},
    {"inbox-lap", 5, make<InboxLap>},
    {"emptied-inbox", 500, make<EmptiedInbox>},
    {"both-ways", 1000, make<BothWays<8>>},
    {"both-ways-long", 50, make<BothWays<60>>}, // The express line's counts wrap around.
    {"watched-line", 200, make<WatchedLine>},
    {"ring-after-listening", 2000, make<RingAfterListening>},
    {"ring-while-listening", 10000, make<RingWhileListening>},
    {"spinning-threads", 1000, make<SpinningThreads>},
    {"revoked-owner", 2000, make<RevokedOwner>},
    {"revoked-without-membarrier", 300, make<RevokedWithoutMembarrier>},
    {"changing-owners", 20, make<ChangingOwners>},
    {"crowded-peer-set", 2000, make<CrowdedPeerSet>},
};

} // namespace

const std::span<const ScenarioRow> scenarios = rows;

} // namespace weak_memory
