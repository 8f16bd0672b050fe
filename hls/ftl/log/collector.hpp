// GC's walk through its victim, one NAND page at a time. What is valid there is read into the
// buffer and then written like the host's data.
#pragma once

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/log/handover.hpp"
#include "hls/ftl/window.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kCreditPerPage = 16;

inline bool has_windows(const Log& ftl) { return ftl.window.length != ftl.window.period; }

// A repair goes flat out, and a move keeps to two stripes at a time, so that it leaves the buffer
// and the dies to the host. A collection that either is waiting for goes at its pace.
inline bool is_pressing(const Log& ftl, const Tenant& tenant) {
  const Collector& collector = tenant.collector;
  if (collector.errand == Errand::kRepair || tenant.victims.repairs_due || is_behind(tenant))
    return true;
  const std::uint32_t stripe = ftl.geometry.stripe_data;
  return (collector.errand == Errand::kMove || wants_to_move(tenant)) &&
         collector.reads + tenant.stripes_in_flight * stripe < 2 * stripe;
}

// The host's pages may be over their limit for a while, once the tenant's share has shrunk.
inline bool gc_has_slots(const Tenant& tenant, std::uint32_t more) {
  const std::uint32_t host_slots = fewer(tenant.slots - tenant.gc_slots, tenant.most_host_slots);
  return tenant.gc_slots + more <= fewer(tenant.most_gc_slots, tenant.share.slots - host_slots);
}

// Whether it could go on, if it is this drive's turn. An empty victim needs no room, which matters
// once power cuts have wasted the last free superblocks and the buffer is full.
inline bool wants_to_collect(const Log& ftl, const Tenant& tenant) {
  const Collector& collector = tenant.collector;
  const std::uint32_t units = ftl.geometry.sense_units;
  if (collector.victim == kNone || collector.awaits_owners || !is_pressing(ftl, tenant) ||
      is_read_only(ftl)) {
    return false;
  }
  return (usable_slots(ftl) >= units && gc_has_slots(tenant, units) &&
          ftl.gc_reads + units <= kGcReads) ||
         (tenant.free_superblocks == 0 && ftl.superblocks[collector.victim].valid == 0);
}

inline bool is_in_window(const Log& ftl, const Tenant& tenant) {
  return !has_windows(ftl) || is_forced(tenant) ||
         ftl.now + ftl.window.period - next_opening(ftl) < ftl.window.length;
}

// The NAND page of the victim that the collector has come to.
inline Unit next_unit(const Log& ftl, const Collector& collector) {
  return Unit(raw(ftl.geometry.first_unit(collector.victim, 0)) + collector.cursor);
}

// Begins to read a page from its `source` into a slot, which it returns. The caller counts the
// superblock's reader.
std::uint32_t read_to_move(Log& ftl, Tenant& tenant, BufferedPage page, const Place& place);
// Goes past that page, and the others of its kind, unless it could hold valid data. Returns whether
// it did.
bool skip_page(Log& ftl, Tenant& tenant, const Place& place);
// Goes past a page whose `valid` units are being copied.
void pass_page(Log& ftl, Tenant& tenant, std::uint32_t valid);
void continue_collecting(Log& ftl, Tenant& tenant);
void take_victim_owners(Collector& collector, const MemoryResponse& response);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
