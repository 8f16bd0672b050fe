#include "tests/host/image/subjects.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/block/array/array.hpp"
#include "host/files/stores.hpp"
#include "host/open/backend.hpp"
#include "host/open/images.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/host/image/host_disk.hpp"

namespace omniflash::test {
namespace {

using Content = std::vector<std::byte>;

Content content_of(std::uint32_t first, std::uint32_t pages, std::uint32_t version) {
  Content content(std::size_t{pages} * kPageBytes);
  for (std::uint32_t page = 0; page < pages && version != 0; ++page) {
    sim::fill_pattern(&content[std::size_t{page} * kPageBytes], first + page, version);
    std::memcpy(&content[std::size_t{page} * kPageBytes], &version, sizeof version);
  }
  return content;
}

std::optional<std::uint32_t> version_in(const Content& found, std::uint32_t first) {
  std::uint32_t version = 0;
  std::memcpy(&version, found.data(), sizeof version);
  if (found != content_of(first, found.size() / kPageBytes, version)) return std::nullopt;
  return version;
}

class OnImages : public Subject {
 public:
  explicit OnImages(const Paths& images) {
    const BlockDriveOptions options{.backend = {.card = {.shared_bytes = 8U << 20U}},
                                    .device = DeviceOptions{.queue_pairs = 1, .ring_entries = 16},
                                    .allow_files = true,
                                    .clock = &clock};
    for (const auto& image : images) drives.push_back(std::make_shared<BlockDrive>(image, options));
  }

  BlockDrive& drive() override { return *drives[0]; }

 protected:
  sim::SimClock clock;
  std::vector<std::shared_ptr<BlockDrive>> drives;
};

class Blocks final : public OnImages {
 public:
  explicit Blocks(const Paths& images) : OnImages(images) {
    if (images.size() == 1) return;
    std::vector<array::Disk> disks;
    disks.reserve(drives.size());
    for (const auto& member : drives) disks.push_back({"member", {member, &member->blocks()}});
    const array::Options options{
        .chunk_pages = 2, .log_slots = 2, .threads = 4, .windows = array::Windows::kOff};
    array_.emplace(clock, array::assemble(std::move(disks), options), options);
  }
  ~Blocks() override {
    if (array_ && std::uncaught_exceptions() == 0) array_->close();
  }

  std::uint32_t items() const override { return array_ ? 240 : 200; }
  std::uint32_t longest_run(std::uint32_t item) const override { return items() - item; }
  void write(std::uint32_t item, std::uint32_t count, std::uint32_t version) override {
    const std::uint64_t offset = std::uint64_t{item} * kPageBytes;
    if (version == 0) return blocks().trim(offset, std::uint64_t{count} * kPageBytes);
    blocks().write(offset, content_of(item, count, version));
  }
  void sync() override { blocks().flush(); }
  std::optional<std::uint32_t> read(std::uint32_t item) override {
    Content found(kPageBytes);
    blocks().read(std::uint64_t{item} * kPageBytes, found);
    return version_in(found, item);
  }

 private:
  block::BlockDevice& blocks() { return array_ ? *array_ : drive().blocks(); }

  std::optional<array::Array> array_;
};

// The first items are the pages of one file, written in place. The rest are files, replaced whole.
class Files final : public OnImages {
 public:
  explicit Files(const Paths& images)
      : OnImages(images),
        files_(clock, &drive().device(),
               open_flash_store(clock, drive().device(),
                                {.persist = [this] { drive().backend().sync_image(); }}),
               {.host_bytes = 8 * kPageBytes, .device_bytes = 0}) {}

  void begin() {
    files_.open("pages", OpenMode::kCreate).truncate(kPages * kPageBytes);
    sync();
  }
  std::uint32_t items() const override { return kPages + 16; }
  std::uint32_t longest_run(std::uint32_t item) const override {
    return item < kPages ? kPages - item : 1;
  }
  void write(std::uint32_t item, std::uint32_t count, std::uint32_t version) override {
    if (item < kPages) {
      const File file = files_.open("pages", OpenMode::kUpdate);
      file.write(std::uint64_t{item} * kPageBytes, content_of(item, count, version));
    } else if (version != 0) {
      const File file = files_.open(std::to_string(item), OpenMode::kDraft);
      file.write(0, content_of(item, 1 + version % 5, version));
      file.publish();
    } else if (exists(item)) {
      files_.unlink(std::to_string(item));
    }
  }
  void sync() override { files_.sync(); }
  std::optional<std::uint32_t> read(std::uint32_t item) override {
    if (item >= kPages && !exists(item)) return 0;
    const File file = files_.open(item < kPages ? "pages" : std::to_string(item));
    Content found(item < kPages ? kPageBytes : file.size());
    const std::uint64_t offset = item < kPages ? std::uint64_t{item} * kPageBytes : 0;
    if (found.empty() || file.read(offset, found) != found.size()) return std::nullopt;
    const std::optional<std::uint32_t> version = version_in(found, item);
    const bool whole =
        item < kPages || (version && found.size() == (1 + *version % 5) * kPageBytes);
    return whole ? version : std::nullopt;
  }

 private:
  static constexpr std::uint32_t kPages = 48;

  bool exists(std::uint32_t item) {
    return std::ranges::count(files_.list(""), std::to_string(item), &DirectoryEntry::name) != 0;
  }

  FileSystem files_;
};

}  // namespace

const sim::Profile& tiny_profile() {
  static const sim::Profile profile = sim::load_profile(
      "small", {"channels=4", "planes_per_channel=1", "blocks_per_plane=16", "pages_per_block=8",
                "stripe_width=4", "export_share=0.4", "buffer_bytes=80KiB", "wear_spread=3"});
  return profile;
}

const sim::Profile& tiny_log_profile() {
  static const sim::Profile profile = sim::load_profile(
      "tlc-small", {"channels=4", "planes_per_channel=1", "planes_per_die=1", "page_bytes=4KiB",
                    "pages_per_program=2", "pages_per_block=8", "blocks_per_plane=19",
                    "stripe_width=4", "export_share=0.34", "buffer_bytes=120KiB", "wear_spread=3"});
  return profile;
}

Paths Subject::format(Kind kind, const std::filesystem::path& folder, const sim::Profile& profile) {
  Paths images{folder / "0.img"};
  if (kind >= Kind::kArray) images.insert(images.end(), {folder / "1.img", folder / "2.img"});
  for (const auto& image : images) format_image(image, profile, {kind != Kind::kFiles, true});
  if (kind == Kind::kFiles) Files(images).begin();
  if (kind >= Kind::kArray) open(kind, images);
  if (kind == Kind::kDegradedArray) images.pop_back();
  return images;
}

std::unique_ptr<Subject> Subject::open(Kind kind, const Paths& images) {
  if (kind == Kind::kFiles) return std::make_unique<Files>(images);
  return std::make_unique<Blocks>(images);
}

WithFolder::WithFolder() : folder(access("/dev/shm", W_OK) == 0 ? "/dev/shm" : testing::TempDir()) {
  folder /= fmt::format("omniflash-image-{}", getpid());
  std::filesystem::create_directory(folder);
}

WithFolder::~WithFolder() {
  host_disk() = {};
  std::filesystem::remove_all(folder);
}

std::filesystem::path WithFolder::fixture(const std::string& name) const {
  const std::filesystem::path target = folder / name;
  const std::string command =
      fmt::format("xz -dc tests/fixtures/{}.xz > {}", name, target.string());
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  return target;
}

}  // namespace omniflash::test
