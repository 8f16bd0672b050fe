// Requests from dispatch, from their arrival to their reply.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// The part of a request that falls in one stripe.
struct Piece {
  StripeId stripe;
  Members members;
  CardAddress data;  // where position 0 would be
};

// Cuts at most `limit` pages from the front of the request.
inline Piece take_piece(const Striping& striping, FtlRequest& rest, std::uint32_t limit) {
  const StripeId stripe = striping.stripe_of(LogicalPage(rest.first_page));
  const std::uint32_t first = rest.first_page - raw(striping.page_of(stripe, 0));
  std::uint32_t pages = striping.data - first;
  if (pages > rest.pages) pages = rest.pages;
  if (pages > limit) pages = limit;
  const Piece piece{stripe, first_members(pages) << first,
                    rest.data - std::uint64_t{first} * kPageBytes};
  rest.first_page += pages;
  rest.pages -= pages;
  rest.data += std::uint64_t{pages} * kPageBytes;
  return piece;
}

// One part of the request has ended. A request starts with one part pending, which ends when the
// last of its pieces has been started.
inline void settle_request(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Request& request = ftl.requests[id];
  if (--request.pending != 0) return;
  --ftl.open_requests;
  ftl.last_reply_at = ftl.now;
  ports.dispatch.replies.write({request.status, request.rest.tag, request.result});
  ftl.free_requests.give_back(id);
}

}  // namespace ftl
}  // namespace omniflash
