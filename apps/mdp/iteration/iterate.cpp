#include "apps/mdp/iteration/iterate.hpp"

#include <cmath>
#include <functional>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"

namespace triga::mdp {
namespace {

/// The entries that one block of threads compares.
constexpr std::int32_t compared_block = 4096;

}  // namespace

Iterate::Iterate(Bellman& bellman, double start, std::int64_t expected_sweeps, Journal* journal)
    : bellman_(bellman),
      runtime_(bellman.runtime()),
      vectors_{bellman.make_vector(), bellman.make_vector()},
      policy_(bellman.make_policy()),
      comparison_(runtime_, bellman.tiling(), 3, compared_block),
      expected_sweeps_(expected_sweeps),
      first_tiling_(bellman.tiling()),
      balancer_(
          runtime_, [this] { return bellman_.load(); },
          [this](std::span<const double> speeds) { migrate(speeds); }),
      journal_(journal != nullptr ? *journal : no_journal_),
      kept_(journal_, [this](CheckpointState& state) { keep_all(state); }) {
  bellman.fill(values(), start);
}

void Iterate::improve(std::int64_t sweeps, bool measured) {
  advance({.count = sweeps, .are_measured = measured});
  improvements_ += sweeps;
}

void Iterate::follow(std::int64_t sweeps) {
  advance({.count = sweeps, .only_policy = true, .are_measured = true});
}

std::int64_t Iterate::sweeps_at_once() const {
  return journal_.is_replaying() ? 1 : bellman_.sweeps_at_once(journal_.seconds_between_pauses());
}

void Iterate::advance(Sweeps sweeps) {
  for (std::int64_t left = sweeps.count; left > 0;) {
    const std::int64_t count = std::min(left, sweeps_at_once());
    left -= count;
    if (!journal_.is_replaying())
      bellman_.sweep({count, sweeps.only_policy, sweeps.are_measured && left == 0}, values(), previous(),
                     policy_);
    is_as_swept_ = !journal_.is_replaying();
    current_ = (current_ + static_cast<std::size_t>(count)) % 2;
    sweeps_ += count;
    journal_.pause(sweeps_);
    if (journal_.is_replaying()) continue;
    // A run of unknown length is, on average, half over.
    balancer_.end_round(static_cast<double>(expected_sweeps_ > 0 ? expected_sweeps_ - sweeps_ : sweeps_));
  }
}

void Iterate::keep(CheckpointState& state, const std::string& name, GatheredVector& vector) const {
  state.keep(name, state.is_loading() ? vector.tiles_to_write() : vector.tiles(), bellman_.tiling());
}

void Iterate::keep_all(CheckpointState& state) {
  state.keep("sweeps", sweeps_);
  keep(state, "values", values());
  // A horizon of 0 ends before either is written.
  if (sweeps_ == 0) return;
  keep(state, "previous values", previous());
  state.keep("policy", policy_.tiles(), bellman_.tiling());
  if (!has_origin_) return;
  if (state.is_loading()) origin_.emplace(bellman_.make_vector());
  keep(state, "origin", *origin_);
  if (!state.is_loading()) return;
  // No rank may wait for the values of one that has failed to read.
  runtime_.ranks().check();
  bellman_.measure_from(*origin_, origin_magnitude_);
}

void Iterate::migrate(std::span<const double> speeds) {
  const Migration migration = bellman_.plan_migration(speeds);
  if (!migration.moves_any_tile()) return;
  bellman_.migrate(migration);
  const auto carry = [&](GatheredVector& vector) {
    const auto carried = migration.carry(vector.tiles().tiles());
    GatheredVector next = bellman_.make_vector();
    const auto& tiles = next.tiles_to_write();
    for (std::size_t i = 0; i < carried.size(); ++i)
      runtime_.submit(dense::vector_scale, write(tiles[i]), 1.0, read(carried[i]));
    vector = std::move(next);
  };
  for (GatheredVector& vector : vectors_) carry(vector);
  if (origin_) carry(*origin_);
  const auto choices = migration.carry(policy_.tiles().tiles());
  policy_ = bellman_.make_policy();
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const auto copy = [](auto from, auto to) { std::ranges::copy(from, to.begin()); };
    submit_on_host(runtime_, copy, read(choices[i]), write(policy_.tiles()[i]));
  }
  comparison_ = Reduction(runtime_, bellman_.tiling(), 3, compared_block);
  has_migrated_ = true;
}

template <class T, class Vector>
std::vector<T> Iterate::on_host(const Vector& vector) const {
  if (journal_.is_replaying()) return std::vector<T>(static_cast<std::size_t>(first_share().size()));
  if (!has_migrated_) return vector.to_host();
  return reshare(runtime_.ranks(), vector.to_host(), bellman_.tiling(), first_tiling_);
}

std::vector<double> Iterate::values_on_host() const {
  return on_host<double>(vectors_.at(current_));
}

std::vector<std::int32_t> Iterate::policy_on_host() const {
  return on_host<std::int32_t>(policy_);
}

void Iterate::assign_values(std::vector<double> values) {
  if (journal_.is_replaying()) return;
  if (has_migrated_) values = reshare(runtime_.ranks(), std::move(values), first_tiling_, bellman_.tiling());
  this->values().tiles_to_write().assign(values);
}

Residual Iterate::residual() {
  const auto [least, greatest, magnitude, rounding] = journal_.recall(sweeps_, [this] { return compare(); });
  return {least, greatest, magnitude, rounding};
}

Change Iterate::compare_by_tile() {
  const auto& after = values().tiles();
  const auto& before = previous().tiles();
  for (std::size_t i = 0; i < after.tile_count(); ++i) {
    runtime_.submit(dense::vector_compare.over(comparison_.blocks_in(i)), write(comparison_[i]),
                    read(after[i]), read(before[i]), static_cast<std::int32_t>(after[i].size()),
                    compared_block);
  }
  const Partials partials = comparison_.collect();
  return {partials.min(0), partials.max(1), partials.max(2)};
}

Journal::Numbers Iterate::compare() {
  const auto measured = is_as_swept_ ? bellman_.measured_change() : std::nullopt;
  const auto [least, greatest, magnitude] = measured ? *measured : compare_by_tile();
  if (!std::isfinite(magnitude)) throw Error("the values overflow double precision; scale the rewards down");
  return {least, greatest, magnitude, bellman_.rounding(magnitude)};
}

void Iterate::shift(double amount) {
  if (!journal_.is_replaying()) bellman_.shift(values(), amount);
}

void Iterate::move_origin(double magnitude) {
  has_origin_ = true;
  origin_magnitude_ += magnitude;
  if (journal_.is_replaying()) return;
  if (!origin_) bellman_.fill(origin_.emplace(bellman_.make_vector()), 0);
  const auto& origin = origin_->tiles_to_write();
  for (std::size_t i = 0; i < origin.tile_count(); ++i) {
    runtime_.submit(dense::vector_add, update(origin[i]), 1.0, read(values().tiles()[i]));
  }
  bellman_.measure_from(*origin_, origin_magnitude_);
  bellman_.fill(values(), 0);
}

std::vector<double> Iterate::in_model_terms(std::vector<double> values) const {
  if (origin_) std::ranges::transform(values, on_host<double>(*origin_), values.begin(), std::plus{});
  // Subtracting keeps a zero positive.
  if (bellman_.minimizes())
    std::ranges::transform(values, values.begin(), [](double value) { return 0 - value; });
  return values;
}

}  // namespace triga::mdp
