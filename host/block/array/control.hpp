// The unix socket through which `omniflash array` reaches a served array. Wall time only.
//
// The server sends a greeting line. The client sends words, each ended by a zero byte, and shuts
// its side. The answer is a line with an exit status, and then the state as JSON or an error. The
// two ends ship together, so this is no public interface.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/block/array/array.hpp"

namespace omniflash::array {

class ControlSocket {
 public:
  using Open = std::function<Disk(const std::string& name)>;

  // Nothing may exist at `path`. `array` and `clock` must outlive this object.
  ControlSocket(Array& array, Clock& clock, const std::filesystem::path& path, Open open);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  // Waits for the request in hand, and removes the socket.
  ~ControlSocket();

 private:
  void answer(int client);
  void carry_out(const std::vector<std::string>& words);

  Array& array_;
  std::filesystem::path path_;
  Open open_;
  int listener_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<Thread> thread_;
};

// Names keep their bytes, which need not be UTF-8.
std::string to_json(const Status& status);

}  // namespace omniflash::array
