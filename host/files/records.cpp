#include "host/files/records.hpp"

#include <bit>
#include <cstring>

namespace omniflash::files {
namespace {

static_assert(std::endian::native == std::endian::little, "fields are copied as they lie");

using Length = std::uint16_t;

template <typename Field, typename Sink>
void put(const Field& field, const Sink& sink) {
  if constexpr (std::is_same_v<Field, std::string>) {
    put(static_cast<Length>(field.size()), sink);
    sink(std::as_bytes(std::span(field)));
  } else {
    sink(std::as_bytes(std::span<const Field>(&field, 1)));
  }
}

template <typename Sink>
void put_record(const Record& record, const Sink& sink) {
  put(static_cast<std::uint8_t>(record.index() + 1), sink);
  std::visit(
      [&](const auto& held) {
        std::apply([&](const auto&... field) { (put(field, sink), ...); }, held.fields(held));
      },
      record);
}

void take(std::span<const std::byte>& in, void* target, std::size_t bytes) {
  if (in.size() < bytes) throw_damaged("a record is cut short");
  std::memcpy(target, in.data(), bytes);
  in = in.subspan(bytes);
}

template <typename Field>
void get(std::span<const std::byte>& in, Field& field) {
  if constexpr (std::is_same_v<Field, std::string>) {
    Length length = 0;
    get(in, length);
    field.resize(length);
    take(in, field.data(), length);
  } else {
    take(in, &field, sizeof field);
  }
}

template <std::size_t kIndex = 0>
Record get_record(std::span<const std::byte>& in, std::size_t type) {
  if constexpr (kIndex == std::variant_size_v<Record>) {
    throw_damaged("a record is of an unknown type");
  } else {
    if (type != kIndex + 1) return get_record<kIndex + 1>(in, type);
    std::variant_alternative_t<kIndex, Record> record;
    std::apply([&](auto&... field) { (get(in, field), ...); }, record.fields(record));
    return record;
  }
}

}  // namespace

void encode(const Record& record, std::vector<std::byte>& out) {
  std::size_t next = out.size();
  out.resize(next + encoded_bytes(record));
  put_record(record, [&](std::span<const std::byte> part) {
    std::memcpy(out.data() + next, part.data(), part.size());
    next += part.size();
  });
}

std::size_t encoded_bytes(const Record& record) {
  std::size_t bytes = 0;
  put_record(record, [&](std::span<const std::byte> part) { bytes += part.size(); });
  return bytes;
}

Record decode(std::span<const std::byte>& in) {
  std::uint8_t type = 0;
  get(in, type);
  return get_record(in, type);
}

void throw_damaged(std::string_view what) {
  throw InputError("the file store is damaged: " + std::string(what));
}

}  // namespace omniflash::files
