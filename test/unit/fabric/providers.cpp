#include "fabric/ofi/providers.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>

#include <deque>
#include <filesystem>
#include <fstream>

namespace weft::fabric {
namespace {

// Processor 0 is in a package with the cards on buses 1 and 2, and processor 1 with that on bus 3.
constexpr const char *two_packages = R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
 <object type="NUMANode" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1"/>
 <object type="Package" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
  <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
  <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00"/>
  <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00"/>
 </object>
 <object type="Package" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1">
  <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
  <object type="PCIDev" pci_busid="0000:03:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00"/>
 </object>
</object>
</topology>
)";

// The parts of an fi_info that ranking reads, for a card with the address 10.0.0.<bus>.
struct Card {
  explicit Card(std::uint8_t number) : name(fmt::format("card{}", number)) {
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(10 << 24 | number);
    bus.bus_type = FI_BUS_PCI;
    bus.attr.pci.bus_id = number;
    nic.bus_attr = &bus;
    nic.link_attr = &link;
    fabric.prov_name = provider.data();
    domain.name = name.data();
    info.addr_format = FI_SOCKADDR_IN;
    info.src_addr = &address;
    info.fabric_attr = &fabric;
    info.domain_attr = &domain;
    info.nic = &nic;
  }

  std::string provider = "verbs;ofi_rxm";
  std::string name;
  sockaddr_in address{};
  fi_bus_attr bus{};
  fi_link_attr link{};
  fid_nic nic{};
  fi_fabric_attr fabric{};
  fi_domain_attr domain{};
  fi_info info{};
};

class Ranking : public testing::Test {
protected:
  Ranking() {
    std::ofstream(xml_) << two_packages;
    setenv("HWLOC_XMLFILE", xml_.c_str(), 1);
    for (const int bus : {1, 2, 3})
      cards.emplace_back(bus);
  }
  ~Ranking() override {
    unsetenv("HWLOC_XMLFILE");
    std::filesystem::remove(xml_);
  }

  std::string best(std::initializer_list<int> cpus, std::size_t local_rank) {
    job::Vantage vantage{.one_host = false, .way_out = way_out, .local_rank = local_rank};
    CPU_ZERO(&vantage.cpus);
    for (const int cpu : cpus)
      CPU_SET(cpu, &vantage.cpus);
    std::vector<Candidate> candidates;
    candidates.reserve(cards.size());
    for (Card &card : cards)
      candidates.push_back({Info(&card.info), {.name = card.provider}});
    rank_candidates(candidates, settings, vantage);
    std::string first(candidates.front().domain());
    for (Candidate &candidate : candidates)
      std::ignore = candidate.info.release(); // libfabric did not allocate it.
    return first;
  }

  std::deque<Card> cards;
  Settings settings;
  std::optional<job::IpAddress> way_out;

private:
  std::string xml_ = fmt::format("{}weft-topology-{}.xml", testing::TempDir(), getpid());
};

TEST_F(Ranking, APeTakesTheCardOfItsPackage) {
  EXPECT_EQ(best({1}, 0), "card3");
  EXPECT_EQ(best({1}, 1), "card3");
}

TEST_F(Ranking, PesTakeTurnsAmongNearCards) {
  EXPECT_EQ(best({0}, 0), "card1");
  EXPECT_EQ(best({0}, 1), "card2");
  EXPECT_EQ(best({0}, 2), "card1");
}

TEST_F(Ranking, PesNearAllCardsOrNoneTakeTurnsAmongAll) {
  EXPECT_EQ(best({0, 1}, 2), "card3");
  EXPECT_EQ(best({7}, 1), "card2");
}

TEST_F(Ranking, ACardThatHwlocDoesNotKnowIsNotNear) {
  cards.emplace_front(9);
  EXPECT_EQ(best({1}, 1), "card3");
}

TEST_F(Ranking, ACardWhoseLinkIsDownComesLast) {
  cards[2].link.state = FI_LINK_DOWN;
  EXPECT_EQ(best({1}, 0), "card1");
}

TEST_F(Ranking, TheRouteBeatsNearnessAndTheSettingBeatsBoth) {
  way_out = job::IpAddress::from(reinterpret_cast<const sockaddr *>(&cards[1].address));
  EXPECT_EQ(best({1}, 0), "card2");
  settings.ofi_domains = {"card1", "card2", "card3"};
  EXPECT_EQ(best({1}, 0), "card1");
}

ProviderTraits traits_at_version(std::string provider, std::uint32_t version) {
  fi_fabric_attr fabric{};
  fabric.prov_name = provider.data();
  fabric.prov_version = version;
  return traits_of(fabric);
}

// libfabric 1.18.1 gives its providers the version 118.10.
TEST(Traits, NoThreadSleepsOnADescriptorThatTcpNeverClears) {
  EXPECT_TRUE(traits_at_version("tcp", FI_VERSION(118, 0)).needs_wait_set);
  EXPECT_FALSE(traits_at_version("tcp;ofi_rxm", FI_VERSION(118, 0)).wakes);
  EXPECT_TRUE(traits_at_version("verbs;ofi_rxm", FI_VERSION(118, 0)).wakes);

  EXPECT_FALSE(traits_at_version("tcp", FI_VERSION(118, 10)).needs_wait_set);
  EXPECT_TRUE(traits_at_version("tcp;ofi_rxm", FI_VERSION(118, 10)).wakes);
}

} // namespace
} // namespace weft::fabric
