// Reading the log: which of its records count.
//
// Records up to the root's seal are on the disk, with all that they name. Later ones were appended
// with no sync. After a kill they are all there, and after a crash of the host any sector of them,
// or of the pages that they name, may be missing. So the drive comes back as of the last record if
// every page checks, or else as of the last sync whose pages do.
#pragma once

#include <vector>

#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {

// What the checksum of the log's first record goes on from.
inline std::uint32_t first_link(std::uint64_t checkpoint) { return checksum(bytes_of(checkpoint)); }

inline std::uint32_t checksum_of_record(Bytes record, std::uint32_t link) {
  return checksum(record.subspan(sizeof(LogRecord::crc)), link);
}

inline std::uint32_t checksum_of_flash(std::uint32_t data_crc, const Spare& spare) {
  return checksum(bytes_of(spare), data_crc);
}

// Applies the records that count to `state`, which is as of the checkpoint. Returns the places as
// of the last sync, for which the buffer's parity holds.
std::vector<Place> replay_log(const File& file, std::uint64_t sealed_bytes, State& state,
                              Damage& damage);

}  // namespace omniflash::sim::image
