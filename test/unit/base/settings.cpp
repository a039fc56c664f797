#include "base/settings.hpp"

#include "base/error.hpp"
#include "base/types.hpp"

#include <gtest/gtest.h>

#include <unistd.h>

namespace weft {
namespace {

using Words = std::vector<std::string>;

// Stands in for the whole environment while it lives.
class Environment {
public:
  Environment(std::initializer_list<const char *> entries) {
    for (const char *entry : entries)
      entries_.push_back(const_cast<char *>(entry));
    entries_.push_back(nullptr);
    environ = entries_.data();
  }
  ~Environment() { environ = real_; }

private:
  char **real_ = environ;
  std::vector<char *> entries_;
};

Settings read(std::initializer_list<const char *> entries) {
  const Environment environment(entries);
  return Settings::from_environment();
}

TEST(Settings, BlankValuesLeaveTheDefaults) {
  const Settings settings = read({"SHMEM_SYMMETRIC_SIZE= ", "SHMEM_TRANSPORT="});
  EXPECT_EQ(settings.symmetric_size, std::nullopt);
  EXPECT_EQ(settings.transport, TransportChoice::automatic);
  EXPECT_EQ(settings.virtual_hosts, 1);
  EXPECT_FALSE(settings.print_version || settings.print_info || settings.debug);
}

TEST(Settings, ValuesIgnoreCaseAndBlanks) {
  const Settings settings =
      read({"SHMEM_TRANSPORT= OFI ", "SHMEM_OFI_ATOMICS=Software", "SHMEM_VIRTUAL_HOSTS=3 ",
            "SHMEM_OFI_PROVIDER=cxi, tcp", "SHMEM_OFI_DOMAIN=lo,"});
  EXPECT_EQ(settings.transport, TransportChoice::ofi);
  EXPECT_EQ(settings.ofi_atomics, AtomicsMode::software);
  EXPECT_EQ(settings.virtual_hosts, 3);
  EXPECT_EQ(settings.ofi_providers, (Words{"cxi", "tcp"}));
  EXPECT_EQ(settings.ofi_domains, Words{"lo"});
}

TEST(Settings, AnyValueTurnsASwitchOn) {
  EXPECT_TRUE(read({"SHMEM_VERSION="}).print_version);
  EXPECT_TRUE(read({"SHMEM_INFO=0"}).print_info);
  EXPECT_TRUE(read({"SMA_DEBUG=no"}).debug);
}

TEST(Settings, ASwitchsWordIsNotTakenForAFile) {
  EXPECT_FALSE(read({"SHMEM_PROFILE=Off", "SHMEM_TRACE=0"}).records());
  EXPECT_THROW(read({"SHMEM_PROFILE=1"}), Error);
  EXPECT_EQ(read({"SHMEM_TRACE=./off"}).trace, "./off");
}

TEST(Settings, TheNewNameWinsOverTheOld) {
  EXPECT_EQ(read({"SMA_SYMMETRIC_SIZE=1M"}).symmetric_size, 1_MiB);
  EXPECT_EQ(read({"SMA_SYMMETRIC_SIZE=bad", "SHMEM_SYMMETRIC_SIZE=2M"}).symmetric_size, 2_MiB);
}

TEST(Settings, ThePeerTimeoutIsWholeSecondsUpToADay) {
  EXPECT_EQ(read({}).peer_timeout.count(), 60);
  EXPECT_EQ(read({"SHMEM_PEER_TIMEOUT=0"}).peer_timeout.count(), 0);
  EXPECT_EQ(read({"SHMEM_PEER_TIMEOUT=86400"}).peer_timeout.count(), 86400);
  for (const char *entry :
       {"SHMEM_PEER_TIMEOUT=-1", "SHMEM_PEER_TIMEOUT=1.5", "SHMEM_PEER_TIMEOUT=86401"})
    EXPECT_THROW(read({entry}), Error) << entry;
}

TEST(Settings, TheThresholdsForANicHaveRanges) {
  const Settings settings =
      read({"SHMEM_AGGREGATE_SIZE=8k", "SHMEM_AGGREGATE_HOLD= 0", "SHMEM_RENDEZVOUS_SIZE=2048"});
  EXPECT_EQ(settings.largest_batched, 8_KiB);
  EXPECT_EQ(settings.hold_per_batch.count(), 0);
  EXPECT_EQ(settings.rendezvous_above, 2_KiB);
  for (const char *entry : {"SHMEM_AGGREGATE_SIZE=8193", "SHMEM_AGGREGATE_HOLD=50us",
                            "SHMEM_RENDEZVOUS_SIZE=2047", "SHMEM_RENDEZVOUS_SIZE=2M"})
    EXPECT_THROW(read({entry}), Error) << entry;
}

TEST(Settings, BadValuesThrow) {
  for (const char *entry : {"SHMEM_VIRTUAL_HOSTS=0", "SHMEM_TRANSPORT=o", "SMA_SYMMETRIC_SIZE=x"})
    EXPECT_THROW(read({entry}), Error) << entry;
}

TEST(Settings, OnlyNearMissesGetAHint) {
  const Environment environment{"SHMEM_DEBUG=1", "SHMEM_TRANSPROT=ofi", "shmem_info=1",
                                "SHMEM_BARRIER_ALGORITHM=tree", "XHMEM_INFO=1"};
  EXPECT_EQ(misspelt_settings(),
            (Words{"SHMEM_TRANSPROT is not a setting; did you mean SHMEM_TRANSPORT?",
                   "shmem_info is not a setting; did you mean SHMEM_INFO?"}));
}

TEST(Settings, ABlankVariableIsUnset) {
  const Environment environment{"BLANK= ", "SET= 4 "};
  EXPECT_EQ(environment_variable("BLANK"), std::nullopt);
  EXPECT_EQ(environment_variable("MISSING"), std::nullopt);
  EXPECT_EQ(environment_variable("SET"), "4");
}

} // namespace
} // namespace weft
