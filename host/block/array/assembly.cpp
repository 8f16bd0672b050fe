#include "host/block/array/assembly.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace omniflash::array {
namespace {

struct Candidate {
  Disk drive;
  std::optional<Superblock> label;
  std::string objection;  // why it can be neither a member nor free

  bool follows(const Superblock& newest) const { return label && label->follows(newest); }
  bool unfinished() const { return label && label->generation == kUnfinishedGeneration; }
};

Candidate examine(const Disk& drive) {
  Candidate candidate{drive};
  try {
    Page page;
    drive.blocks->read(0, page);
    candidate.label = decode_superblock(page);
  } catch (const InputError& error) {
    candidate.objection = error.what();
  } catch (const Error& error) {
    candidate.objection = fmt::format("has an unreadable first page ({})", error.what());
  }
  if (candidate.label && candidate.label->drive_bytes() > drive.blocks->size_bytes()) {
    candidate.label.reset();
    candidate.objection = "is smaller than its array superblock says";
  }
  return candidate;
}

// The superblock that most drives follow, so that the odd one out is the one to be blamed.
std::optional<Superblock> choose_newest(const std::vector<Candidate>& candidates) {
  std::optional<Superblock> best;
  std::tuple<int, bool, std::uint64_t> best_score;
  for (const Candidate& candidate : candidates) {
    if (!candidate.label || candidate.unfinished()) continue;
    DriveSet following = 0;
    for (const Candidate& other : candidates) {
      if (other.follows(*candidate.label)) following |= only(other.label->position);
    }
    const std::tuple score(std::popcount(following), !candidate.drive.overwrite,
                           candidate.label->generation);
    if (best && score <= best_score) continue;
    best = candidate.label;
    best_score = score;
  }
  return best;
}

// Flushes and regions change without a new generation, so any member may know most of them.
void add_what_members_know(Superblock& newest, const std::vector<Candidate>& candidates) {
  const Superblock chosen = newest;
  for (const Candidate& candidate : candidates) {
    if (!candidate.follows(chosen)) continue;
    newest.flushes = std::max(newest.flushes, candidate.label->flushes);
    newest.common_flushes = std::max(newest.common_flushes, candidate.label->common_flushes);
    newest.unflushed |= candidate.label->unflushed;
  }
}

std::string why_no_member(const Superblock& label, const Superblock& newest) {
  if (label.array_id != newest.array_id) {
    return fmt::format("is foreign: it belongs to array {}, not {}", id_of(label), id_of(newest));
  }
  if (label.generation < newest.generation || label.flushes < newest.common_flushes) {
    return fmt::format("is stale: it was member {}, and the array has gone on without it",
                       label.position);
  }
  return "does not match the others: they are older copies, or were served apart from it";
}

bool is_blank(const Disk& drive, const Progress& progress) {
  if (drive.unwritten) return true;
  const std::uint64_t size = drive.blocks->size_bytes();
  std::vector<std::byte> buffer(std::size_t{1} << 20U);
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    progress(static_cast<double>(offset) / static_cast<double>(size));
    const auto piece = std::span(buffer).first(std::min(buffer.size(), size - offset));
    drive.blocks->read(offset, piece);
    if (!all_zeros(piece)) return false;
  }
  return true;
}

// Empty if the drive, which is not to be a member as it stands, may be wiped.
std::string why_not_free(const Candidate& candidate, const std::optional<Superblock>& newest,
                         const Progress& progress) {
  if (candidate.drive.overwrite || candidate.unfinished()) return "";
  if (!candidate.objection.empty()) return candidate.objection;
  if (candidate.label) return why_no_member(*candidate.label, *newest);
  return is_blank(candidate.drive, progress) ? "" : "holds data, and is in no array";
}

void require_free(const std::vector<Candidate>& candidates, const std::optional<Superblock>& newest,
                  const Progress& progress) {
  std::string objections;
  std::string flags;
  for (const Candidate& candidate : candidates) {
    const std::string why = why_not_free(candidate, newest, progress);
    if (why.empty()) continue;
    objections += fmt::format("{} {}; ", candidate.drive.name, why);
    flags += " --overwrite " + candidate.drive.name;
  }
  if (flags.empty()) return;
  throw InputError(objections + "leave such a drive out, or let `serve` wipe it with" + flags);
}

void require_size(const Disk& drive, std::uint64_t bytes) {
  if (drive.blocks->size_bytes() >= bytes) return;
  throw InputError(fmt::format("{} has {} bytes, and a member needs {}; use a larger drive",
                               drive.name, drive.blocks->size_bytes(), bytes));
}

Assembly plan_new(const std::vector<Candidate>& candidates, const Options& options) {
  if (candidates.size() < kMinDrives || candidates.size() > kMaxDrives) {
    throw InputError(fmt::format("a new array needs {} to {} drives, and {} were given", kMinDrives,
                                 kMaxDrives, candidates.size()));
  }
  Assembly assembly;
  const Disk* smallest = &candidates[0].drive;
  for (const Candidate& candidate : candidates) {
    assembly.members.push_back(candidate.drive);
    if (candidate.drive.blocks->size_bytes() < smallest->blocks->size_bytes()) {
      smallest = &candidate.drive;
    }
  }
  Superblock& array = assembly.superblock;
  array = shape_for(candidates.size(), smallest->blocks->size_bytes() / kPageBytes, options);
  require_size(*smallest, array.layout().drive_page(1) * kPageBytes);
  return assembly;
}

// Moves the members out of `candidates`. Of two for one place, one marked to be overwritten loses.
Assembly take_members(std::vector<Candidate>& candidates, const Superblock& newest) {
  Assembly assembly{newest, std::vector<Disk>(newest.drives)};
  std::vector<Candidate> others;
  for (const bool marked : {false, true}) {
    for (Candidate& candidate : candidates) {
      if (candidate.drive.overwrite != marked) continue;
      if (candidate.follows(newest)) {
        const unsigned position = candidate.label->position;
        Disk& member = assembly.members[position];
        if (!member.blocks) {
          member = candidate.drive;
          if (candidate.label->token != newest.token) assembly.behind |= only(position);
          continue;
        }
        candidate.objection =
            fmt::format("is a duplicate: it and {} are both member {}", member.name, position);
      }
      others.push_back(candidate);
    }
  }
  candidates = std::move(others);
  return assembly;
}

// Empty if the array can be served.
std::string why_too_few(const Assembly& assembly) {
  const Superblock& array = assembly.superblock;
  std::string lacking;
  unsigned count = 0;
  for (unsigned position = 0; position < array.drives; ++position) {
    const bool given = assembly.members[position].blocks != nullptr;
    if (given && !has(array.rebuilding, position)) continue;
    lacking += fmt::format("{}member {} is {}", count++ == 0 ? "" : ", ", position,
                           given ? "not yet rebuilt" : "missing");
  }
  if (count <= 1) return "";
  return fmt::format("array {} needs {} of its {} members, but {}; name all of its drives",
                     id_of(array), array.drives - 1, array.drives, lacking);
}

}  // namespace

Superblock shape_for(unsigned drives, std::uint64_t pages, const Options& options) {
  Superblock array{.drives = drives,
                   .chunk_pages = options.chunk_pages,
                   .log_slots = options.log_slots,
                   .members = all_of(drives)};
  array.stripes = (pages - std::min(pages, array.layout().first_page)) / array.chunk_pages;
  return array;
}

Assembly assemble(std::vector<Disk> drives, const Options& options, bool may_create) {
  std::vector<Candidate> all(drives.size());
  std::ranges::transform(drives, all.begin(), examine);
  std::optional<Superblock> newest = choose_newest(all);
  if (newest) add_what_members_know(*newest, all);
  std::vector<Candidate> others = all;
  Assembly assembly = newest ? take_members(others, *newest) : Assembly{};
  const std::string too_few = newest ? why_too_few(assembly) : "none of the drives is in an array";
  const auto kept = [](const Disk& member) { return member.blocks && !member.overwrite; };

  if (!too_few.empty() && may_create && std::ranges::none_of(assembly.members, kept)) {
    assembly = plan_new(all, options);
    require_free(others, newest, options.scan_progress);
    return assembly;
  }
  if (newest) require_free(others, newest, options.scan_progress);
  if (!too_few.empty()) throw InputError(too_few);
  if (drives.size() > newest->drives) {
    throw InputError(fmt::format("the array has {} members, and cannot grow; leave out {}",
                                 newest->drives, others.back().drive.name));
  }
  for (const Disk& member : assembly.members) {
    if (member.overwrite) options.warn(member.name + " is a current member, so it is kept");
  }
  if (!others.empty()) {
    require_size(others[0].drive, newest->drive_bytes());
    assembly.spare = others[0].drive;
  }
  return assembly;
}

// A current superblock may be a working member's, reached under another name.
void require_spare(const Disk& drive, const Superblock& array, const Progress& progress) {
  const Candidate candidate = examine(drive);
  if (candidate.follows(array)) {
    throw InputError(
        fmt::format("{} is member {} of this array, or a copy of it; use another drive", drive.name,
                    candidate.label->position));
  }
  require_size(drive, array.drive_bytes());
  const std::string why = why_not_free(candidate, array, progress);
  if (!why.empty())
    throw InputError(fmt::format("{} {}; add --overwrite to wipe it", drive.name, why));
}

bool has_superblock(block::BlockDevice& blocks) {
  decltype(Superblock::magic) magic{};
  blocks.read(0, std::as_writable_bytes(std::span(magic)));
  return magic == Superblock{}.magic;
}

std::string id_of(const Superblock& array) {
  return fmt::format("{:016x}{:016x}", array.array_id[0], array.array_id[1]);
}

}  // namespace omniflash::array
