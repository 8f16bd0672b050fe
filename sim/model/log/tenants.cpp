#include "sim/model/log/tenants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "hls/ftl/log/log.hpp"
#include "hls/ftl/log/shares.hpp"
#include "sim/model/memory_port.hpp"
#include "sim/profile/ftl_config.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {
namespace {

namespace log = ftl::log;

struct Verdict {
  Refusal refusal;
  log::Shares shares;
};

Verdict judge(const Profile& profile, const ftl::Config& config, TenantTerms terms,
              std::uint32_t count) {
  const log::Geometry geometry(config, log_settings(profile).shape);
  log::Partition partition{};
  std::fill_n(partition.terms + 1, terms.isolation == Isolation::kNone ? 0 : count, terms);
  partition.sets[0] = log::first_sets(geometry.sets);
  Verdict verdict{assign_sets(config, geometry, partition.sets[0], partition)};
  if (verdict.refusal == Refusal::kNone)
    verdict.refusal = share_out(config, geometry, partition, verdict.shares);
  return verdict;
}

std::uint32_t handles_of(const Profile& profile, const ftl::Config& config, TenantTerms terms,
                         std::uint32_t count, std::uint32_t tenant) {
  if (!profile.is_log()) return 0;
  const log::Share share = judge(profile, config, terms, count)
                               .shares.of[terms.isolation == Isolation::kNone ? 0 : tenant];
  return log::placement_handles(
      most_groups(share, log::Geometry(config, log_settings(profile).shape)));
}

void require_room(const Profile& profile, const ftl::Config& config, Isolation isolation,
                  std::uint32_t count) {
  if (!profile.is_log()) {
    throw InputError(
        fmt::format("profile {} has the fixed layout, which cannot keep tenants apart; use one of "
                    "the log layout, such as tlc",
                    profile.name));
  }
  const auto refusal_of = [&](std::uint32_t tenants) {
    return judge(profile, config, {1, isolation}, tenants).refusal;
  };
  const auto most = largest_that(
      kMaxTenants - 1, [&](auto tenants) { return refusal_of(tenants) == Refusal::kNone; });
  if (count <= most) return;
  throw InputError(
      fmt::format("profile {} has room for {} tenants with isolation '{}', and not {}: {}",
                  profile.name, most, name_of(isolation), count,
                  most == kMaxTenants - 1 ? "no drive has more" : describe(refusal_of(most + 1))));
}

}  // namespace

Division divide_equally(const Profile& profile, const std::string& policy, Isolation isolation,
                        std::uint32_t count, std::uint64_t most_pages) {
  const ftl::Config config = ftl_config(profile, policy);
  if (isolation != Isolation::kNone) require_room(profile, config, isolation, count);
  Division division;
  Tenancy& tenancy = division.tenancy;
  const std::uint32_t shift = std::max<std::uint32_t>(
      kLeastChunkShift, std::bit_width((config.capacity_pages - 1) / kMaxChunks));
  const std::uint64_t chunks = (config.capacity_pages >> shift) / std::max(count, 1U);
  if (chunks == 0)
    throw InputError(fmt::format("profile {} is too small for {} tenants", profile.name, count));
  const auto pages = static_cast<std::uint32_t>(
      largest_that(std::min(most_pages, chunks << shift), [&](std::uint32_t size) {
        return isolation == Isolation::kNone ||
               judge(profile, config, {size, isolation}, count).refusal == Refusal::kNone;
      }));
  for (std::uint32_t tenant = 0; tenant < count; ++tenant) {
    division.ranges.push_back({tenant * chunks << shift, pages});
    division.handles.push_back(handles_of(profile, config, {pages, isolation}, count, tenant + 1));
    if (isolation == Isolation::kNone) continue;
    tenancy.chunk_shift = shift;
    tenancy.tenants[tenant + 1] = {pages, isolation};
    std::fill_n(tenancy.owners + tenant * chunks, chunks, tenant + 1);
  }
  return division;
}

void give_tenants(Card& card, ftl::Ftl& ftl, const Tenancy& tenancy) {
  const std::span<std::byte> scratch = card.memory().subspan(ftl.at.scratch, sizeof tenancy);
  std::memcpy(scratch.data(), &tenancy, sizeof tenancy);
  ftl.dispatch.requests.push({ftl.at.scratch, 0, 1, 0, FtlRequestKind::kSetTenancy});
  while (ftl.dispatch.replies.empty()) {
    log::step(static_cast<log::Log&>(ftl), 0);
    serve_at_once(card, ftl.memory);
  }
  const FtlReply reply = ftl.dispatch.replies.pop();
  if (reply.status == Status::kSuccess) return;
  throw InputError(
      fmt::format("the tenants do not fit: {}", describe(static_cast<Refusal>(reply.result))));
}

std::vector<PageRange> pages_of(const Tenancy& tenancy, std::uint32_t tenant,
                                std::uint64_t capacity) {
  std::vector<PageRange> ranges;
  const std::uint64_t chunk_pages = std::uint64_t{1} << tenancy.chunk_shift;
  std::uint64_t left = tenancy.tenants[tenant].pages;
  for (std::uint64_t first = 0; first < capacity && left != 0; first += chunk_pages) {
    if (tenancy.owners[first / chunk_pages] != tenant) continue;
    ranges.push_back({first, std::min({left, chunk_pages, capacity - first})});
    left -= ranges.back().pages;
  }
  return ranges;
}

}  // namespace omniflash::sim
