#include "sim/profile/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>
#include <variant>

#include "driver/base/error.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {
namespace {

struct Shipped {
  std::string_view name;
  std::string_view text;
};

constexpr Shipped kShipped[] = {
#include <shipped_profiles.inc>
};

constexpr std::string_view kRootProfile = "ttflash";
constexpr std::size_t kMaxFileBytes = 65536;

struct Field {
  std::string_view name;
  std::variant<std::uint32_t Profile::*, std::uint64_t Profile::*, double Profile::*,
               bool Profile::*, Curve Profile::*, FlashLayout Profile::*>
      member;
  bool only_for_log = false;
};

constexpr Field kFields[] = {
    {"channels", &Profile::channels},
    {"planes_per_channel", &Profile::planes_per_channel},
    {"blocks_per_plane", &Profile::blocks_per_plane},
    {"pages_per_block", &Profile::pages_per_block},
    {"stripe_width", &Profile::stripe_width},
    {"export_share", &Profile::export_share},
    {"read_us", &Profile::read_us},
    {"program_us", &Profile::program_us},
    {"erase_us", &Profile::erase_us},
    {"slow_read_us", &Profile::slow_read_us},
    {"slow_program_us", &Profile::slow_program_us},
    {"transfer_us", &Profile::transfer_us},
    {"registers", &Profile::registers},
    {"suspend", &Profile::suspend},
    {"suspend_us", &Profile::suspend_us},
    {"ecc_bits", &Profile::ecc_bits},
    {"rated_erases", &Profile::rated_erases},
    {"bad_block_share", &Profile::bad_block_share},
    {"buffer_bytes", &Profile::buffer_bytes},
    {"flush_share", &Profile::flush_share},
    {"gc_start_share", &Profile::gc_start_share},
    {"gc_force_share", &Profile::gc_force_share},
    {"wear_spread", &Profile::wear_spread},
    {"clock_mhz", &Profile::clock_mhz},
    {"step_cycles", &Profile::step_cycles},
    {"memory_latency_clocks", &Profile::memory_latency_clocks},
    {"memory_gb_per_s", &Profile::memory_gb_per_s},
    {"queue_depth", &Profile::queue_depth},
    {"link_gb_per_s", &Profile::link_gb_per_s},
    {"link_latency_us", &Profile::link_latency_us},
    {"drive_gb_per_s", &Profile::drive_gb_per_s},
    {"layout", &Profile::layout, true},
    {"planes_per_die", &Profile::planes_per_die, true},
    {"page_bytes", &Profile::page_bytes, true},
    {"pages_per_program", &Profile::pages_per_program, true},
    {"partial_read_us", &Profile::partial_read_us, true},
    {"resume_us", &Profile::resume_us, true},
    {"program_suspend_every_us", &Profile::program_suspend_every_us, true},
    {"erase_suspend_every_us", &Profile::erase_suspend_every_us, true},
    {"program_suspends", &Profile::program_suspends, true},
    {"erase_suspends", &Profile::erase_suspends, true},
    {"firmware_us", &Profile::firmware_us, true},
};

void refuse_text_for_number(const toml::node& node) {
  if (node.is_string()) throw InputError("is text; write a bare number, with no quotes or unit");
}

// Each throws an InputError that says what the value should have been.
void read_value(const toml::node& node, std::uint32_t& value) {
  refuse_text_for_number(node);
  const auto number = node.is_number() ? node.value<std::uint32_t>() : std::nullopt;
  if (!number) throw InputError("must be a whole number from 0 to 4294967295");
  value = *number;
}

void read_value(const toml::node& node, std::uint64_t& value) {
  const auto number = node.is_number() ? node.value<std::int64_t>() : std::nullopt;
  if (!node.is_string() && (!number || *number < 0))
    throw InputError("must be a size, such as 4MiB");
  value = number ? *number : parse_size(node.ref<std::string>());
}

void read_value(const toml::node& node, double& value) {
  refuse_text_for_number(node);
  const auto number = node.value<double>();
  if (!number || !std::isfinite(*number) || *number < 0) {
    throw InputError("must be a finite number, 0 or more");
  }
  value = *number;
}

void read_value(const toml::node& node, bool& value) {
  if (!node.is_boolean()) throw InputError("must be true or false, with no quotes");
  value = node.ref<bool>();
}

void read_value(const toml::node& node, FlashLayout& layout) {
  const std::string_view name = node.value_or(std::string_view());
  if (name != "fixed" && name != "log") throw InputError(R"(must be "fixed" or "log")");
  layout = name == "log" ? FlashLayout::kLog : FlashLayout::kFixed;
}

void read_value(const toml::node& node, Curve& curve) {
  const char* shape = "must be a list of [size, GB/s], by rising size";
  if (!node.is_array()) throw InputError(shape);
  curve.clear();
  for (const toml::node& item : *node.as_array()) {
    const toml::array* pair = item.as_array();
    if (pair == nullptr || pair->size() != 2) throw InputError(shape);
    const std::uint64_t previous = curve.empty() ? 0 : curve.back().first;
    auto& [bytes, speed] = curve.emplace_back();
    read_value((*pair)[0], bytes);
    read_value((*pair)[1], speed);
    if (bytes <= previous || speed == 0) throw InputError(shape);
  }
}

void set_field(Profile& profile, std::string_view name, const toml::node& value,
               const std::string& where) {
  const auto* field = std::ranges::find(kFields, name, &Field::name);
  if (field == std::end(kFields)) {
    std::vector<std::string_view> names;
    for (const Field& known : kFields) names.push_back(known.name);
    throw InputError(fmt::format("{}: no field is called '{}'; use one of {}", where, name,
                                 fmt::join(names, ", ")));
  }
  try {
    std::visit([&](auto member) { read_value(value, profile.*member); }, field->member);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {} {}", where, name, error.what()));
  }
}

const Shipped* find_shipped(std::string_view name) {
  const auto* found = std::ranges::find(kShipped, name, &Shipped::name);
  return found == std::end(kShipped) ? nullptr : found;
}

Profile read_toml(std::string_view text, const std::string& source, bool is_root) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}: not valid TOML: {}", source, error.source().begin.line,
                                 error.description()));
  }
  Profile profile;
  if (!is_root) {
    const toml::node* named = table.get("based_on");
    const Shipped* parent =
        find_shipped(named ? named->value_or(std::string_view()) : kRootProfile);
    if (parent == nullptr) {
      throw InputError(fmt::format("{}: based_on must be one of {}", source,
                                   fmt::join(shipped_profiles(), ", ")));
    }
    profile = read_toml(parent->text, std::string(parent->name), parent->name == kRootProfile);
  }
  profile.name = table["name"].value_or(source);
  for (const auto& [key, value] : table) {
    if (key == "based_on" || key == "name") continue;
    set_field(profile, key.str(), value, fmt::format("{}:{}", source, value.source().begin.line));
  }
  return profile;
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("{}: no such profile; name a readable TOML file or one of {}",
                                 path, fmt::join(shipped_profiles(), ", ")));
  }
  std::string text(kMaxFileBytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  if (text.size() > kMaxFileBytes || text.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{}: not a profile, which is UTF-8 text of at most 64 KiB", path));
  }
  return text;
}

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

// A value that is not TOML, such as 4MiB, is taken as a string.
void apply_override(Profile& profile, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("--set {}: write FIELD=VALUE", assignment));
  }
  const std::string value = trimmed(assignment.substr(equals + 1));
  toml::table table;
  try {
    table = toml::parse("value = " + std::string(value.starts_with('.') ? "0" : "") + value);
  } catch (const toml::parse_error&) {
    table.insert("value", value);
  }
  set_field(profile, trimmed(assignment.substr(0, equals)), *table.get("value"),
            "--set " + assignment);
}

std::string toml_value(const Curve& curve) {
  std::vector<std::string> points;
  points.reserve(curve.size());
  for (const auto& [bytes, speed] : curve) points.push_back(fmt::format("[{}, {}]", bytes, speed));
  return fmt::format("[{}]", fmt::join(points, ", "));
}

std::string toml_value(FlashLayout layout) {
  return layout == FlashLayout::kLog ? R"("log")" : R"("fixed")";
}

std::string toml_value(auto value) { return fmt::format("{}", value); }

void check_fields(const Profile& profile) {
  const Profile unset;
  for (const Field& field : kFields) {
    const auto is_set = [&](auto member) { return profile.*member != unset.*member; };
    if (profile.layout == FlashLayout::kFixed && field.only_for_log &&
        std::visit(is_set, field.member)) {
      throw InputError(
          fmt::format(R"(profile {}: {} needs layout = "log")", profile.name, field.name));
    }
  }
  check_profile(profile);
}

}  // namespace

// Speed is interpolated against the logarithm of the size. Below the first point, the time is flat.
Nanos Profile::drive_transfer_ns(std::uint64_t bytes) const {
  if (drive_gb_per_s.empty()) return 0;
  const auto size = static_cast<double>(std::max(bytes, drive_gb_per_s.front().first));
  double speed = drive_gb_per_s.back().second;
  for (std::size_t i = drive_gb_per_s.size() - 1; i > 0; --i) {
    const auto [low, low_speed] = std::pair<double, double>(drive_gb_per_s[i - 1]);
    const auto [high, high_speed] = std::pair<double, double>(drive_gb_per_s[i]);
    if (size < high)
      speed = std::lerp(low_speed, high_speed, std::log(size / low) / std::log(high / low));
  }
  return std::llround(size / speed);
}

Profile load_profile(const std::string& name_or_file, const std::vector<std::string>& overrides) {
  const Shipped* shipped = find_shipped(name_or_file);
  Profile profile = shipped != nullptr
                        ? read_toml(shipped->text, name_or_file, shipped->name == kRootProfile)
                        : read_toml(read_file(name_or_file), name_or_file, false);
  for (const std::string& assignment : overrides) apply_override(profile, assignment);
  check_fields(profile);
  return profile;
}

Profile parse_profile(const std::string& text, const std::string& source) {
  Profile profile = read_toml(text, source, false);
  check_fields(profile);
  return profile;
}

std::string to_toml(const Profile& profile) {
  std::ostringstream name;
  name << toml::value<std::string>(profile.name);
  std::string text = fmt::format("name = {}\n", name.str());
  for (const Field& field : kFields) {
    if (field.only_for_log && profile.layout == FlashLayout::kFixed) continue;
    const auto value = [&](auto member) { return toml_value(profile.*member); };
    text += fmt::format("{} = {}\n", field.name, std::visit(value, field.member));
  }
  return text;
}

std::vector<std::string> shipped_profiles() {
  std::vector<std::string> names;
  for (const Shipped& shipped : kShipped) names.emplace_back(shipped.name);
  return names;
}

std::uint64_t parse_size(const std::string& text) {
  const std::string size = trimmed(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(size.data(), size.data() + size.size(), number);
  std::string unit = trimmed(rest);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string suffix = unit.substr(power == 0 ? 0 : 1);
  const double bytes = number * std::pow(suffix == "b" ? 1000.0 : 1024.0, power);
  const bool known = suffix.empty() || suffix == "b" || (suffix == "ib" && power != 0);
  if (error != std::errc() || !known || !(bytes >= 0 && bytes < 0x1p62)) {
    throw InputError(fmt::format("must be a size, such as 4096, 4KiB or 1G, not '{}'", text));
  }
  return std::llround(bytes);
}

}  // namespace omniflash::sim
