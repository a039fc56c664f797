#include "fabric/endpoint.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <utility>

namespace weft::fabric {
namespace {

struct NoEvents final : Endpoint::Events {
  void on_message(Bytes) override {}
  void on_failure(std::optional<WorldPe>, std::string_view) override {}
  void on_start() override {}
};

Info sockets_on_loopback() {
  const Info hints(library().dupinfo(nullptr));
  hints->caps = FI_MSG | FI_RMA;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->fabric_attr->prov_name = strdup("sockets");
  fi_info *found = nullptr;
  library().getinfo(FI_VERSION(1, 9), "127.0.0.1", nullptr, FI_SOURCE, hints.get(), &found);
  return Info(found);
}

TEST(TransmitContext, OnSocketsEachPrivateEndpointHasOne) {
  Info info = sockets_on_loopback();
  if (!info)
    GTEST_SKIP() << "this libfabric has no sockets provider";
  const Domain domain({std::move(info), {.name = "sockets", .wakes = false}}, Settings{}, 1);

  // Watches the provider's table for endpoints that open on a shared transmit context.
  static int shared = 0;
  static fi_ops_domain watching = *domain.get()->ops;
  static const fi_ops_domain *real = std::exchange(domain.get()->ops, &watching);
  watching.endpoint = [](fid_domain *owner, fi_info *wanted, fid_ep **out, void *context) {
    shared += wanted->ep_attr->tx_ctx_cnt == FI_SHARED_CONTEXT;
    return real->endpoint(owner, wanted, out, context);
  };

  NoEvents events;
  const Endpoint main(domain, events, Endpoint::Role::main);
  EXPECT_EQ(shared, 0);
  const Endpoint first(domain, events, Endpoint::Role::private_context);
  const Endpoint second(domain, events, Endpoint::Role::private_context);
  EXPECT_EQ(shared, 2);
  EXPECT_NE(first.name(), second.name());
}

} // namespace
} // namespace weft::fabric
