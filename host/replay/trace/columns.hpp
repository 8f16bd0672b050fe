// Which field of a row holds what, from the names in a header, in --columns or in a format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "host/replay/trace/fields.hpp"
#include "host/replay/trace/operations.hpp"

namespace omniflash::sim {

struct Unit {
  std::string_view name;
  std::uint64_t scale;  // in nanoseconds or in bytes

  bool operator==(const Unit&) const = default;
};

constexpr Unit kNanoseconds{"ns", 1};
constexpr Unit kFileTime{"100ns", 100};
constexpr Unit kMicroseconds{"us", 1'000};
constexpr Unit kMilliseconds{"ms", 1'000'000};
constexpr Unit kSeconds{"s", 1'000'000'000};
constexpr Unit kBytes{"bytes", 1};
constexpr Unit kSectors{"sectors", 512};

// From a name such as "us", "usec" or "microseconds".
std::optional<Unit> time_unit_named(std::string_view name);
std::optional<Unit> address_unit_named(std::string_view name);

struct Columns {
  static constexpr std::size_t kAbsent = ~std::size_t{0};

  std::size_t time = kAbsent;
  std::size_t offset = kAbsent;
  std::size_t size = kAbsent;
  std::size_t op = kAbsent;
  std::size_t stage = kAbsent;
  std::vector<std::size_t> device;   // these fields together name a device
  std::vector<std::size_t> unknown;  // names that mean nothing here
  std::size_t count = 0;

  // What the names themselves say, as in time_us, lba, size_bytes and is_write.
  std::optional<Unit> time_unit;
  std::optional<Unit> offset_unit;
  std::optional<Unit> size_unit;
  const OpCoding* coding = nullptr;

  // The first of time, offset, size and op that has no column, or nothing.
  std::string_view missing() const;
  // How many fields a row must have.
  std::size_t needed() const;
  bool same_places(const Columns& other) const;
};

Columns name_columns(const Fields& names);
// The same, from names with commas between.
Columns name_columns(std::string_view list);
// The columns of a header that has all the `expected` names, in any order, each in the role beside
// it in `roles`; or none. An expected name that ends in ? may be absent.
Columns name_columns(const Fields& names, const Fields& expected, const Fields& roles);
// Sets in `named` the units that the names at these places end in.
void take_units(const Fields& names, const Columns& places, Columns& named);
// The first column that is called `name`, whatever its case, punctuation and unit; or kAbsent.
std::size_t column_called(const Fields& names, std::string_view name);

}  // namespace omniflash::sim
