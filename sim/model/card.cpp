#include "sim/model/card.hpp"

#include "sim/model/log/inspection.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash::sim {

CardLayout::CardLayout(const ftl::Config& config, std::uint64_t shared_bytes) : end(shared_bytes) {
  if (config.channels == 0) return;
  const std::uint64_t pages = std::uint64_t{config.channels} * config.planes_per_channel *
                              config.blocks_per_plane * config.pages_per_block;
  ftl = ftl::lay_out(config, shared_bytes);
  end = ftl.end;
  nand_spares = ftl::take_table(end, pages * sizeof(Spare));
  nand_pages = ftl::take_table(end, pages * kPageBytes);
}

Card::Card(const Profile& profile, const CardOptions& options)
    : profile_(profile),
      options_(options),
      config_(ftl_config(profile, options.policy)),
      layout_(config_, options.shared_bytes),
      memory_(options.stand_ins_from && has_flash() ? layout_.ftl.end : layout_.end) {
  if (!has_flash()) return;
  config_.check_spares = !options.stand_ins_from;
  if (options.stand_ins_from) {
    store_.emplace(config_, nullptr, nullptr);
  } else {
    store_.emplace(config_, memory_.at<std::byte>(layout_.nand_pages),
                   memory_.at<Spare>(layout_.nand_spares));
    if (options.lasting) prepare_media();
  }
}

void Card::prepare_media() {
  const Tables at = tables();
  config_.upkeep = true;
  config_.rated_erases = profile_.rated_erases;
  Media& media = store_->media();
  media.wear_as({profile_.rated_erases, profile_.bad_block_share}, at.blocks, at.header->sequence);
  if (at.header->sequence != 0 || profile_.bad_block_share == 0) return;
  if (profile_.is_log()) return mark_factory_bad_members(*this);
  for (std::uint32_t block = 0; block < ftl::block_count(config_); ++block) {
    if (!media.left_factory_bad(block)) continue;
    at.blocks[block].state = ftl::BlockState::kFactoryBad;
    wrote(layout_.ftl.blocks + block * sizeof(ftl::Block), sizeof(ftl::Block));
  }
}

Card::Card(std::unique_ptr<Image> image, const CardOptions& options)
    : Card(image->profile(), {options.policy, options.shared_bytes}) {
  keeper_ = std::make_unique<image::Keeper>(*this, std::move(image));
  store_->keep_in(*keeper_);
  prepare_media();
}

Tables Card::tables() const {
  const ftl::Layout& at = layout_.ftl;
  return {std::uint64_t{config_.blocks_per_plane} * config_.pages_per_block,
          memory_.at<std::uint32_t>(at.map),
          memory_.at<std::uint32_t>(at.owners),
          memory_.at<ftl::DurableHeader>(at.header),
          memory_.at<ftl::Block>(at.blocks),
          memory_.at<ftl::CheckpointPlace>(at.checkpoints),
          memory_.at<std::uint8_t>(at.live_stripes),
          memory_.at<std::uint32_t>(at.stamps),
          memory_.at<ftl::BufferSlot>(at.slots)};
}

void Card::expect_dense_tables() const {
  memory_.expect_dense(layout_.ftl.map, layout_.ftl.contents - layout_.ftl.map);
  memory_.expect_dense(layout_.ftl.buffer, layout_.ftl.end - layout_.ftl.buffer);
  if (profile_.is_log()) {
    memory_.expect_dense(layout_.ftl.stamps, layout_.ftl.slots - layout_.ftl.stamps);
  }
  store_->expect_dense();
}

}  // namespace omniflash::sim
