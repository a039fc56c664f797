/* The floor of a round trip between hosts: 8-byte datagrams through libfabric's udp provider alone.
 * The test hosts' link loses none. */
#define _POSIX_C_SOURCE 200809L
#include "../bench.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <string.h>

#define MUST(call) verify(#call, call, 0)

static struct fid_ep *endpoint;
static struct fid_cq *queue;
static fi_addr_t peer;

/* The endpoint lasts until the program ends. */
static void connect_to_partner(void) {
  struct fi_info *hints = fi_allocinfo(), *info;
  hints->caps = FI_MSG;
  hints->ep_attr->type = FI_EP_DGRAM;
  hints->fabric_attr->prov_name = strdup("udp");
  MUST(fi_getinfo(fi_version(), NULL, NULL, 0, hints, &info));

  struct fid_fabric *fabric;
  struct fid_domain *domain;
  struct fid_av *addresses;
  MUST(fi_fabric(info->fabric_attr, &fabric, NULL));
  MUST(fi_domain(fabric, info, &domain, NULL));
  MUST(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL));
  MUST(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &queue, NULL));
  MUST(fi_endpoint(domain, info, &endpoint, NULL));
  MUST(fi_ep_bind(endpoint, &addresses->fid, 0));
  MUST(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV));
  MUST(fi_enable(endpoint));
  fi_freeinfo(hints);
  fi_freeinfo(info);

  static char name[256];
  char partners_name[sizeof name];
  MUST(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}));
  shmem_barrier_all();
  shmem_getmem(partners_name, name, sizeof name, partner());
  verify("the addresses inserted", fi_av_insert(addresses, partners_name, 1, &peer, 0, NULL), 1);
}

static void send_ball(long ball) {
  while (fi_inject(endpoint, &ball, sizeof ball, peer) == -FI_EAGAIN)
    fi_cq_read(queue, NULL, 0);
}

static long receive_ball(void) {
  long ball = 0;
  struct fi_cq_entry entry;
  MUST(fi_recv(endpoint, &ball, sizeof ball, NULL, FI_ADDR_UNSPEC, NULL));
  while (fi_cq_read(queue, &entry, 1) == -FI_EAGAIN) {
  }
  return ball;
}

double ping_pong_floor(Trial trial) {
  if (n_pes != 2) /* Other PEs would compete for the processors. */
    return UNAVAILABLE;
  if (endpoint == NULL)
    connect_to_partner();
  start_clock();
  for (long i = 1; i <= trial.count; i++) {
    if (is_origin())
      send_ball(i);
    verify("the ball", receive_ball(), i);
    if (is_target())
      send_ball(i);
  }
  return stop_clock();
}
