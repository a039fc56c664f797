#include "collectives/algorithms.hpp"

namespace weft::collectives {

void exchange_runs(Group &group, const Blocks &blocks, int count, int to, int sent, int from,
                   int received, const Reduction *combine, const std::byte *source) {
  const int n = group.size();
  const auto before_end = [&](int first) {
    return blocks.range(first, std::min(first + count, n), n);
  };
  const auto at_source = [&](Bytes run) {
    return source ? Bytes(source + (run.data() - blocks.buffer.data()), run.size()) : run;
  };
  group.exchange({to, at_source(before_end(sent))}, {from, before_end(received), combine});

  Send send;
  Receive receive;
  if (sent + count > n)
    send = {to, at_source(blocks.range(0, sent + count - n, n))};
  if (received + count > n)
    receive = {from, blocks.range(0, received + count - n, n), combine};
  group.exchange(send, receive);
}

} // namespace weft::collectives
