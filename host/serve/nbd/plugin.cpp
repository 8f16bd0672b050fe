// The nbdkit plugin that `omniflash serve --nbd` starts. nbdkit speaks the protocol, checks each
// request against the size, and calls these functions from many threads.

#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL
#include <nbdkit-plugin.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "driver/base/messages.hpp"
#include "host/block/namespace_device.hpp"
#include "host/block/tenants.hpp"
#include "host/serve/nbd/server.hpp"
#include "host/serve/nbd/stop_guard.hpp"
#include "host/serve/nbd/tenant_slots.hpp"

namespace omniflash::nbd {
namespace {

constexpr std::uint32_t kMaxRequestBytes = 32U << 20U;

Settings settings;
std::unique_ptr<Server> server;
std::unique_ptr<StopGuard> stop_guard;
std::unique_ptr<TenantSlots> slots;

// The command has become this process, so its messages and exit statuses are kept here.
template <typename Step>
int or_exit(Step step) {
  try {
    step();
    return 0;
  } catch (const std::exception& error) {
    print_error(error.what());
    std::_Exit(dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1);
  }
}

// A connection's handle is its namespace.
const block::Namespace& namespace_of(void* handle) {
  return *static_cast<const block::Namespace*>(handle);
}

void* open_export(int /*readonly*/) try {
  return const_cast<block::Namespace*>(&server->find(nbdkit_export_name()));
} catch (const std::exception& error) {
  nbdkit_error("%s", printable(error.what()).c_str());
  return nullptr;
}

int list_exports(int /*readonly*/, int /*is_tls*/, nbdkit_exports* exports) {
  if (server->namespaces().empty()) return nbdkit_use_default_export(exports);
  for (const block::Namespace& space : server->namespaces()) {
    if (nbdkit_add_export(exports, space.name.c_str(), nullptr) != 0) return -1;
  }
  return 0;
}

// A failure goes to the client and to the log, and the server goes on.
template <typename Request>
int answer(void* handle, std::uint32_t flags, Request request) {
  try {
    const TenantSlots::Held slot(*slots, namespace_of(handle).tenant);
    block::NamespaceDevice blocks(server->blocks(), namespace_of(handle));
    request(blocks);
    if ((flags & NBDKIT_FLAG_FUA) != 0) blocks.flush();
    return 0;
  } catch (const std::exception& error) {
    nbdkit_error("%s", printable(error.what()).c_str());
    nbdkit_set_error(block::errno_of(error));
    return -1;
  }
}

int configure(const char* name, const char* value) {
  const std::string_view key = name;
  if (key == "image") {
    settings.drive.drives.emplace_back(value);
  } else if (key == "policy") {
    settings.drive.backend.card.policy = value;
  } else if (key == "backend") {
    settings.drive.backend.backend = value;
  } else if (key == "waves") {
    settings.drive.backend.waves = value;
  } else if (key == "realtime") {
    const int realtime = nbdkit_parse_bool(value);
    if (realtime < 0) return -1;
    settings.drive.backend.realtime = realtime != 0;
  } else if (key == "record") {
    settings.record = value;
  } else if (key == "socket") {
    settings.socket = value;
  } else if (key == "announce") {
    settings.announce = value;
    settings.output = dup(STDOUT_FILENO);  // nbdkit is about to point its own at /dev/null
  } else {
    bool known = false;
    or_exit([&] { known = settings.drive.set(key, value); });
    if (known) return 0;
    nbdkit_error("no parameter is called '%s'", name);
    return -1;
  }
  return 0;
}

void open_drive() {
  server = std::make_unique<Server>(settings);
  slots = std::make_unique<TenantSlots>(block::count_tenants(server->namespaces()));
}

// A forced stop cuts the clients off, and is as safe for their data as a kill.
void begin_serving() {
  stop_guard = std::make_unique<StopGuard>(nbdkit_shutdown,
                                           [] { std::_Exit(or_exit([] { server->end(); })); });
  server->begin();
}

void close_drive() {
  stop_guard.reset();
  server->end();
  server.reset();
}

int read(void* handle, void* data, std::uint32_t bytes, std::uint64_t offset, std::uint32_t flags) {
  const std::span target(static_cast<std::byte*>(data), bytes);
  return answer(handle, flags, [&](block::BlockDevice& blocks) { blocks.read(offset, target); });
}

int write(void* handle, const void* data, std::uint32_t bytes, std::uint64_t offset,
          std::uint32_t flags) {
  const std::span source(static_cast<const std::byte*>(data), bytes);
  return answer(handle, flags, [&](block::BlockDevice& blocks) { blocks.write(offset, source); });
}

int trim(void* handle, std::uint32_t bytes, std::uint64_t offset, std::uint32_t flags) {
  return answer(handle, flags, [&](block::BlockDevice& blocks) { blocks.trim(offset, bytes); });
}

// For a client that wants no hole, nbdkit answers this refusal by writing the zeros, or passes it
// on if the client also wanted them fast.
int zero(void* handle, std::uint32_t bytes, std::uint64_t offset, std::uint32_t flags) {
  if ((flags & NBDKIT_FLAG_MAY_TRIM) != 0) return trim(handle, bytes, offset, flags);
  nbdkit_set_error(EOPNOTSUPP);
  return -1;
}

int flush(void* handle, std::uint32_t /*flags*/) {
  return answer(handle, 0, [](block::BlockDevice& blocks) { blocks.flush(); });
}

int block_size(void* /*handle*/, std::uint32_t* least, std::uint32_t* best, std::uint32_t* most) {
  *least = 1;
  *best = kPageBytes;
  *most = kMaxRequestBytes;
  return 0;
}

nbdkit_plugin describe_plugin() noexcept {
  nbdkit_plugin plugin{};
  plugin.name = "omniflash";
  plugin.version = OMNIFLASH_VERSION;
  plugin.config = configure;
  plugin.magic_config_key = "image";
  plugin.config_help =
      "[image=]FILE... [policy=NAME] [backend=model|rtl] [waves=FILE] [realtime=BOOL] "
      "[record=FILE]";
  plugin.get_ready = [] { return or_exit(open_drive); };
  plugin.after_fork = [] { return or_exit(begin_serving); };
  plugin.cleanup = [] { or_exit(close_drive); };
  plugin.list_exports = list_exports;
  plugin.open = open_export;
  plugin.get_size = [](void* handle) {
    return static_cast<std::int64_t>(namespace_of(handle).pages * kPageBytes);
  };
  plugin.block_size = block_size;
  plugin.can_fua = [](void*) { return NBDKIT_FUA_NATIVE; };
  plugin.can_fast_zero = [](void*) { return 1; };
  plugin.can_multi_conn = [](void*) { return 1; };
  plugin.pread = read;
  plugin.pwrite = write;
  plugin.trim = trim;
  plugin.zero = zero;
  plugin.flush = flush;
  return plugin;
}

nbdkit_plugin callbacks = describe_plugin();

}  // namespace
}  // namespace omniflash::nbd

NBDKIT_REGISTER_PLUGIN(omniflash::nbd::callbacks)
