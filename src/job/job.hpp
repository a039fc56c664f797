// Who this PE is, who shares its host, and the launcher's key-value store. The only PMIx client.
#pragma once

#include "base/error.hpp"
#include "base/types.hpp"

#include <string>
#include <vector>

namespace weft::job {

class Job {
public:
  // Joins the launcher's job. Without a launcher, this process is a job of one PE.
  Job();
  ~Job() { disconnect(); }
  Job(const Job &) = delete;
  Job &operator=(const Job &) = delete;

  WorldPe me() const { return me_; }
  int size() const { return size_; }
  const std::string &name() const { return name_; }

  // The PEs of this machine in ascending order, whatever the virtual hosts.
  const std::vector<WorldPe> &host_pes() const { return host_pes_; }
  bool is_on_one_host() const { return std::ssize(host_pes_) == size_; }
  bool is_on_my_host(WorldPe pe) const;

  // The first PE after this one, in a ring, that is on another host.
  std::optional<WorldPe> next_remote_pe() const;

  // The launcher's name for a PE's host, if it gives one. Needs no exchange.
  std::optional<std::string> host_of(WorldPe pe) const;

  // What one PE publishes, any other can look up after the next exchange.
  void publish(const char *key, Bytes value);
  void exchange();
  std::vector<std::byte> lookup_bytes(WorldPe pe, const char *key) const;

  template <class T>
  T lookup(WorldPe pe, const char *key) const {
    const std::vector<std::byte> stored = lookup_bytes(pe, key);
    if (Bytes bytes = stored; bytes.size() == sizeof(T))
      return *take<T>(bytes);
    throw Error("PE {} runs a different version of Weft", number(pe));
  }

  // A barrier through the launcher, which needs no path of Weft's own.
  void synchronise();

  // Asks the launcher to kill every PE.
  void abort(int status);

  // Tells the launcher that this process ends on purpose.
  void disconnect();

private:
  void fence(bool collect);

  bool connected_ = false;
  std::string name_;
  WorldPe me_{0};
  int size_ = 1;
  std::vector<WorldPe> host_pes_{WorldPe{0}};
};

} // namespace weft::job
