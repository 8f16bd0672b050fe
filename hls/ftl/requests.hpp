// Requests from dispatch, from their arrival to their reply.
#pragma once

#include "hls/ftl/card_memory.hpp"

namespace omniflash {
namespace ftl {

// The part of a request that falls in one stripe.
struct Piece {
  StripeId stripe;
  std::uint32_t first;  // position
  std::uint32_t pages;
  CardAddress data;  // where position 0 would be

  Members members() const { return first_members(pages) << first; }
};

// At most `limit` pages from the front of the request.
inline Piece first_piece(const Striping& striping, const FtlRequest& rest,
                         std::uint32_t limit = kMaxStripeWidth) {
  const Division where = striping.by_data.split(rest.first_page);
  return {StripeId(where.quotient), where.remainder,
          fewer(striping.data - where.remainder, fewer(rest.pages, limit)),
          rest.data - std::uint64_t{where.remainder} * kPageBytes};
}

inline void cut_pages(FtlRequest& rest, std::uint32_t pages) {
  rest.first_page += pages;
  rest.pages -= pages;
  rest.data += std::uint64_t{pages} * kPageBytes;
}

inline void accept_into_line(Ftl& ftl, std::uint32_t read, std::uint32_t pages) {
  ftl.reads.push(static_cast<std::uint16_t>(read));
  ftl.unplanned_pages += pages;
}

inline void reply(Ftl& ftl, std::uint32_t id, const Request& request) {
  --ftl.open_requests;
  ftl.last_reply_at = ftl.now;
  ftl.dispatch.replies.push({request.status, request.rest.tag, request.result});
  ftl.free_requests.give_back(id);
}

// One part of the request has ended. A request starts with one part pending, which ends when the
// last of its pieces has been started. What it has stored must land before the host hears of it.
inline void settle_request(Ftl& ftl, std::uint32_t id, Request& request) {
  if (--request.pending != 0) return;
  if (request.rest.kind == FtlRequestKind::kRead) return reply(ftl, id, request);
  confirm(ftl, MemoryFor::kReply, id);
}

}  // namespace ftl
}  // namespace omniflash
