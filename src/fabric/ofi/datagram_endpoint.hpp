// An endpoint of the udp provider, on the interface of a reliable one that uses sockets. Any thread
// may call anything here.
#pragma once

#include "fabric/ofi/providers.hpp"
#include "fabric/transport.hpp"

namespace weft::fabric {

class DatagramEndpoint {
public:
  // With IPv6's headers and a tunnel's, it still fits one Ethernet frame.
  static constexpr std::size_t largest = 1400;
  using Buffer = std::array<std::byte, largest>;
  using Name = std::array<std::byte, 32>; // Room for an IPv6 socket address.

  // Null where datagrams would not help, or cannot be had. The job then does without.
  static std::unique_ptr<DatagramEndpoint> open_beside(const Candidate &reliable,
                                                       const Settings &settings, int job_size);
  DatagramEndpoint(Info info, const job::IpAddress &address, int job_size);

  const Name &name() const { return name_; }
  // FI_ADDR_NOTAVAIL for a name that is all zero, or of another family of addresses.
  fi_addr_t insert_address(const Name &name);

  // One that cannot be sent is lost, like any other.
  void send(fi_addr_t to, Bytes head, std::initializer_list<Bytes> parts);
  // Empty if none has come.
  Bytes receive(Buffer &into);

  Transport::Sleep prepare_to_sleep();
  void close();

private:
  void open_endpoint(const job::IpAddress &address);
  void post_receive();

  const Info info_;
  Name name_{};
  int wait_descriptor_ = -1;

  AdaptiveMutex lock_; // The provider's table of addresses moves as it grows.
  Buffer posted_;
  Handle<fid_fabric> fabric_;
  Handle<fid_domain> domain_;
  Handle<fid_av> addresses_;
  Handle<fid_cq> queue_;
  Handle<fid_ep> endpoint_; // Null after close().
};

} // namespace weft::fabric
