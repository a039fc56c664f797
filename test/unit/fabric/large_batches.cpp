// Batches beyond the usual size, on a simulated network whose messages are as long as TCP's.
#include "../support/cluster.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace weft::simulated {
namespace {

Layout with_long_messages(unsigned seed, int pes_per_host = 1) {
  return {.pes_per_host = pes_per_host,
          .weather = {.seed = seed,
                      .largest_message = 127_KiB,
                      .largest_datagram = 1_KiB,
                      .datagrams_lost = 20},
          .heap_size = 1_MiB};
}

std::vector<std::uint64_t> counting_from(std::uint64_t first, std::size_t bytes) {
  std::vector<std::uint64_t> words(bytes / 8);
  std::iota(words.begin(), words.end(), first);
  return words;
}

void put_words(Pe &pe, int to, std::size_t word, const std::vector<std::uint64_t> &words) {
  pe.channel.put(Pe::place(to, word), std::as_bytes(std::span(words)), rma::Completion::blocking);
}

bool holds_words(const Pe &pe, std::size_t word, const std::vector<std::uint64_t> &words) {
  return std::equal(words.begin(), words.end(), &pe.word(word));
}

TEST(LargeBatches, PutsOfMiddleSizesShareMessages) {
  constexpr std::size_t puts = 16;
  for (const std::size_t size : {2_KiB, 8_KiB, 8_KiB + 8, 16_KiB, 32_KiB}) {
    Cluster cluster(with_long_messages(1));
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      for (std::size_t first = 0; pe.rank() == 0 && first < puts * size / 8; first += size / 8)
        put_words(pe, 1, first, counting_from(first, size));
      pe.channel.quiet();
    }));
    EXPECT_TRUE(holds_words(cluster[1], 0, counting_from(0, puts * size))) << size;
    EXPECT_EQ(cluster[0].port.most_rma_in_flight, 0U) << size;
    EXPECT_LE(cluster[0].port.messages_sent, 2 + puts * size / 96_KiB) << size;
  }
}

TEST(LargeBatches, ALongPutGoesInPiecesUnlessTheyWouldBlockIt) {
  constexpr std::size_t piece = 2_KiB;
  const std::pair<std::size_t, std::size_t> sizes_and_operations[] = {{64 * piece, 64},
                                                                      {200 * piece, 1}};
  for (const auto &sample : sizes_and_operations) {
    Layout layout = with_long_messages(1);
    layout.weather.best_piece = piece;
    Cluster cluster(layout);
    const std::vector<std::uint64_t> words = counting_from(1, sample.first);
    cluster[1].port.is_stopped = true;
    bool has_returned = false;
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      if (pe.rank() != 0)
        return;
      pe.channel.put(Pe::place(1, 0), std::as_bytes(std::span(words)), rma::Completion::deferred);
      has_returned = true;
      pe.channel.quiet();
    }));
    EXPECT_TRUE(has_returned);
    EXPECT_EQ(cluster[0].port.most_rma_in_flight, sample.second);
    cluster[1].port.is_stopped = false;
    EXPECT_TRUE(cluster.run());
    EXPECT_TRUE(holds_words(cluster[1], 0, words));
  }
}

TEST(LargeBatches, TheFirstLongPutsAfterAFenceAreBatchedToo) {
  for (const std::size_t size : {32_KiB + 8, 64_KiB, 120_KiB}) {
    for (const std::size_t puts : {8, 9}) {
      Cluster cluster(with_long_messages(1));
      EXPECT_TRUE(cluster.run([&](Pe &pe) {
        pe.channel.fence();
        for (std::size_t put = 1; pe.rank() == 0 && put <= puts; ++put) {
          put_words(pe, 1, 0, counting_from(put, size));
          pe.channel.quiet();
        }
      }));
      EXPECT_TRUE(holds_words(cluster[1], 0, counting_from(puts, size))) << size;
      EXPECT_EQ(cluster[0].port.most_rma_in_flight > 0, puts == 9) << size;
    }
  }
}

TEST(LargeBatches, LongMessagesArriveWholeAndInOrderBeyondTheWindow) {
  Cluster cluster(with_long_messages(2));
  const std::size_t largest = cluster[0].network.largest_message();
  ASSERT_GT(largest, 126_KiB);
  std::vector<std::vector<std::byte>> sent;
  std::vector<std::vector<std::byte>> arrived;
  cluster[1].network.subscribe([&](WorldPe, fabric::Target, Bytes message) {
    arrived.emplace_back(message.begin(), message.end());
  });
  for (int round = 0; round < 16; ++round)
    for (const std::size_t size : {largest, 8_KiB, 16_KiB, 16_KiB, 0_KiB, 64_KiB + 1})
      cluster[0].network.send(WorldPe{1},
                              sent.emplace_back(size, static_cast<std::byte>(sent.size())));
  cluster.run();
  EXPECT_TRUE(arrived == sent);
  EXPECT_TRUE(cluster[0].network.batches().has_large_to_spare());
}

TEST(LargeBatches, AFenceOrASignalOrdersPutsOfAnySizeOnAnyRoute) {
  constexpr std::array sizes{std::size_t{8}, 4_KiB, 8_KiB + 8, 32_KiB, 32_KiB + 8};
  for (unsigned seed = 1; seed <= 6; ++seed) {
    Layout layout = with_long_messages(seed, 2);
    layout.direct_connections = seed % 2;
    Cluster cluster(layout);
    std::mt19937 random(seed);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      for (std::uint64_t round = 1; pe.rank() == 0 && round <= 40; ++round) {
        put_words(pe, 3, 1, counting_from(0, sizes[random() % sizes.size()]));
        pe.channel.fence();
        const auto last = counting_from(round << 32, sizes[random() % sizes.size()]);
        pe.channel.put_signal(Pe::place(3, 1), std::as_bytes(std::span(last)), Pe::place(3, 0),
                              {AtomicOp::add, 8, 1}, rma::Completion::blocking);
        pe.wait_until([&] { return cluster[3].word(0) == round; });
        ASSERT_TRUE(holds_words(cluster[3], 1, last));
        pe.channel.quiet();
        ASSERT_TRUE(holds_words(cluster[3], 1, last));
      }
    }));
  }
}

TEST(LargeBatches, AStoppedPeThatHoldsThemAllDelaysNoOther) {
  Layout layout = with_long_messages(3);
  layout.hosts = 3;
  Cluster cluster(layout);
  Pe &sender = cluster[0];
  const auto block = counting_from(1, 32_KiB);
  cluster[1].port.is_stopped = true;
  sender.engine.fibers.start(1, [&] {
    while (sender.network.batches().has_large_to_spare())
      put_words(sender, 1, 0, block);
    put_words(sender, 2, 0, block);
  });
  cluster.run();
  EXPECT_TRUE(holds_words(cluster[2], 0, block));
  EXPECT_EQ(sender.port.most_rma_in_flight, 1U);
  cluster[1].port.is_stopped = false;
  EXPECT_TRUE(cluster.run());
  EXPECT_TRUE(holds_words(cluster[1], 0, block));
  EXPECT_TRUE(sender.network.batches().has_large_to_spare());
}

} // namespace
} // namespace weft::simulated
