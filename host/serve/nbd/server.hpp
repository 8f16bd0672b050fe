// The life of one served drive or array, apart from the protocol: its settings, its start and its
// end.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "host/block/recorder.hpp"
#include "host/serve/export.hpp"

namespace omniflash::nbd {

struct Settings {
  ServeOptions drive;
  std::filesystem::path record;
  std::filesystem::path socket;  // removed at the end
  std::string announce;          // written to `output` once clients can connect
  int output = -1;               // closed after that
};

class Server {
 public:
  // Opens and recovers the drive.
  explicit Server(const Settings& settings);

  // Called once the socket is ours, so that a server that cannot start replaces no trace.
  void begin();
  block::BlockDevice& blocks() { return recorder_ ? *recorder_ : drive_.blocks(); }
  const std::vector<block::Namespace>& namespaces() const { return drive_.namespaces(); }
  // What a client gets for an export's name. Throws InputError if there is none such.
  const block::Namespace& find(std::string_view name) const;
  // Removes the socket and syncs the images. Requests may still be in flight.
  void end();

 private:
  Settings settings_;
  Export drive_;
  block::Namespace whole_;
  std::optional<block::Recorder> recorder_;
};

}  // namespace omniflash::nbd
