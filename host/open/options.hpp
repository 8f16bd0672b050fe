// Which drive to make, and what runs it. These are values: any thread may copy them, and whatever
// takes one keeps a copy of its own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/card_options.hpp"

namespace omniflash {

namespace sim {
struct Profile;
}

// A drive's geometry and timing. docs/reference/profiles.md explains each field.
class DriveProfile {
 public:
  // A shipped profile or a file, with each FIELD=VALUE applied. Throws InputError, naming the
  // field.
  explicit DriveProfile(const std::string& name_or_file = "ttflash",
                        const std::vector<std::string>& overrides = {});
  DriveProfile(const sim::Profile& fields);

  // Every field, as a profile's file holds it.
  std::string to_toml() const;
  // For the library's own use.
  const sim::Profile& fields() const { return *fields_; }

 private:
  std::shared_ptr<const sim::Profile> fields_;
};

// An empty field is taken from OMNIFLASH_DEVICE or OMNIFLASH_XCLBIN.
struct CardChoice {
  std::string device;  // an index or a PCIe address; with one card, it need not be given
  std::string xclbin;
};

struct BackendOptions {
  std::string backend = "model";  // "rtl" or "xrt"
  std::string waves;              // with rtl, the FST file to write
  bool realtime = false;          // in wall time, completions wait for the modelled time
  CardOptions card;               // the policy, and how much card memory the host may use
  CardChoice xrt;
  ImageUse image_use = ImageUse::kWrite;
};

}  // namespace omniflash
