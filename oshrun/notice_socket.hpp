// oshrun's end of the notices that base/launcher_notice.hpp describes.
#pragma once

#include "base/descriptor.hpp"
#include "base/launcher_notice.hpp"

#include <optional>
#include <string>

namespace weft::oshrun {

struct Notice : LauncherNotice {
  std::string text;
};

class NoticeSocket {
public:
  explicit NoticeSocket(int pes);

  std::string name() const;
  int descriptor() const { return socket_.get(); }

  // The next queued notice. Any local user can reach the socket, so it drops those of other
  // users, and any that is malformed.
  std::optional<Notice> next();

private:
  int pes_;
  Descriptor socket_;
};

} // namespace weft::oshrun
