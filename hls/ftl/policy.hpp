// What a policy is shown and what it decides. Policies are in policies/, and are compiled into
// policy.cpp alone; the functions here pick one by its number at run time.
#pragma once

#include "hls/ftl/config.hpp"

namespace omniflash {
namespace ftl {

// Takes a string literal of up to 31 characters, and holds no pointer to it.
struct PolicyName {
  template <unsigned Size>
  constexpr PolicyName& operator=(const char (&literal)[Size]) {
    static_assert(Size <= sizeof text, "a policy's name has at most 31 characters");
    for (unsigned i = 0; i < Size; ++i) {
#pragma HLS UNROLL
      text[i] = literal[i];
    }
    return *this;
  }

  char text[32];
};

struct Traits {
  PolicyName name;
  bool uses_rain;       // `replay` formats the drive with parity
  bool blocks_channel;  // a collection holds its plane's channel
  bool yields;          // a collection lets reads in between its pages, until it is forced
  bool regenerates;     // reads may be rebuilt from parity, so the drive must have it
  bool balances;  // it is asked about reads that meet other reads too, not only long operations
  bool rotates;   // the planes of a group take turns to collect, until they are forced
  bool tolerant_flush;  // flushes go around collections
  bool untimed_gc;
};

struct BlockView {
  std::uint32_t valid_pages;
  std::uint32_t pages;
  std::uint32_t erase_count;
  std::uint64_t age;  // pages buffered and stripes flushed since the block was opened
};

struct SpaceView {
  std::uint32_t free_blocks;
  std::uint32_t gc_below_blocks;  // the profile's threshold
};

// The state of the whole drive's traffic.
struct LoadView {
  std::uint32_t buffered_pages;  // less those that a flush is about to free
  std::uint32_t flush_above_pages;
  std::uint32_t buffer_pages;
  std::uint32_t occupied_pages;  // all of them
};

enum class Work : std::uint8_t { kNothing, kHostRead, kFlushRead, kProgram, kCollect };

struct Decision {
  Work work;
  // If it puts work off: ask again after this long. It is also asked again when a program, copyback
  // or erase ends in its group.
  Nanos retry_in = kNever;
};

// A plane whose array is free, and what it could do.
struct PlaneView {
  bool host_read;
  bool flush_read;
  bool program;
  bool collect;     // a collection is under way, or wanted and allowed to start
  bool collecting;  // under way
  bool forced;
  bool flush_is_owed;   // flush work has already waited through a whole collection
  bool writes_starved;  // writers wait for the buffer, and many reads have gone first
  bool just_collected;  // its last long operation was part of a collection
  bool can_suspend;     // this NAND lets a read pause a long operation
  // On the planes of its group.
  Nanos long_remaining;  // until the last of its programs, copybacks and erases ends
  std::uint32_t waiting_programs;
  SpaceView space;
  LoadView load;
  FlashTiming timing;
};

// One member of a stripe that is about to be read.
struct MemberView {
  bool collecting;
  bool channel_busy;
  Nanos gc_remaining;
  Nanos plane_wait;    // until its plane could sense for this read
  Nanos channel_wait;  // for the host reads that are ahead on its channel
};

struct StripeView {
  Members wanted;  // by this read, from flash
  Members mapped;  // parity too. The others are zeros, and cost no read
  MemberView member[kMaxStripeWidth];
  FlashTiming timing;
  Nanos rebuild_ns;  // from the last page's arrival until the rebuilt one is whole
};

constexpr std::uint32_t kMaxPolicies = 32;

// The name is empty if no policy has this number.
Traits traits_of(std::uint32_t policy);
// The block with the highest score is collected.
std::uint64_t victim_score(std::uint32_t policy, const BlockView& block);
bool wants_collection(std::uint32_t policy, const SpaceView& space);
// For a policy that rotates: how many planes of the group may collect, if this one joins them.
std::uint32_t collections_at_once(std::uint32_t policy, const SpaceView& space);
bool wants_flush(std::uint32_t policy, const LoadView& load);
Decision next_work(std::uint32_t policy, const PlaneView& plane);
// At most one of the wanted members, to be rebuilt from all the others.
Members to_regenerate(std::uint32_t policy, const StripeView& stripe);

// A policy's file gives it a number by specialising this.
template <std::uint32_t Number>
struct Registered {
  using Policy = void;
};

}  // namespace ftl
}  // namespace omniflash
