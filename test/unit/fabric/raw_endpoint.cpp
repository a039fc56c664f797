// Private contexts on the real sockets provider, the only one here with transmit contexts.
#include "fabric/ofi/raw_endpoint.hpp"
#include "fabric/transport.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <utility>

namespace weft::fabric {
namespace {

class TransmitContexts : public testing::Test {
protected:
  void SetUp() override {
    const Info hints(library().dupinfo(nullptr));
    hints->caps = FI_MSG | FI_RMA;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->fabric_attr->prov_name = strdup("sockets");
    fi_info *found = nullptr;
    library().getinfo(FI_VERSION(1, 9), "127.0.0.1", nullptr, FI_SOURCE, hints.get(), &found);
    if (!found)
      GTEST_SKIP() << "this libfabric has no sockets provider";
    domain.emplace(Candidate{Info(found), {.name = "sockets", .wakes = false}}, Settings{}, 1);
  }

  std::optional<Domain> domain;
};

TEST_F(TransmitContexts, AScalableEndpointHasOneForEachPrivateContext) {
  ASSERT_EQ(domain->scalable_contexts(), Transport::most_private);
  const ScalableEndpoint scalable(*domain);
  const RawEndpoint first(*domain, scalable, 0), last(*domain, scalable, 15);
  EXPECT_EQ(last.transmitter()->fid.fclass, FI_CLASS_TX_CTX);
  EXPECT_EQ(last.receiver()->fid.fclass, FI_CLASS_RX_CTX);
  EXPECT_NE(first.transmitter(), last.transmitter());
}

TEST_F(TransmitContexts, AWholePrivateEndpointGetsASharedOneToItself) {
  // Watches the provider's table for endpoints that open on a shared transmit context.
  static int shared = 0;
  static fi_ops_domain watching = *domain->get()->ops;
  static const fi_ops_domain *real = std::exchange(domain->get()->ops, &watching);
  watching.endpoint = [](fid_domain *owner, fi_info *wanted, fid_ep **out, void *context) {
    shared += wanted->ep_attr->tx_ctx_cnt == FI_SHARED_CONTEXT;
    return real->endpoint(owner, wanted, out, context);
  };

  const RawEndpoint main(*domain, Role::main);
  EXPECT_EQ(shared, 0);
  const RawEndpoint first(*domain, Role::private_context), second(*domain, Role::private_context);
  EXPECT_EQ(shared, 2);
  EXPECT_NE(first.name(), second.name());
}

} // namespace
} // namespace weft::fabric
