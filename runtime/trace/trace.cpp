#include "runtime/trace/trace.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "runtime/trace/recorder.hpp"

namespace triga {
namespace {

/// What to add to this rank's clock to get rank 0's. No rank leaves a collective call before another has
/// entered it, so each call bounds the offset from both sides.
double offset_to_rank_0(Ranks& ranks, const detail::Recorder& recorder) {
  constexpr int rounds = 16;
  struct Visit {
    double entered;
    double left;
  };
  std::array<Visit, rounds> mine{};
  for (Visit& visit : mine) {
    visit.entered = recorder.now();
    ranks.check();
    visit.left = recorder.now();
  }
  const auto theirs = ranks.from_each(mine).front();
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  for (std::size_t round = 0; round < rounds; ++round) {
    least = std::max(least, theirs.at(round).entered - mine.at(round).left);
    most = std::min(most, theirs.at(round).left - mine.at(round).entered);
  }
  // On a busy machine the bounds are milliseconds apart, but a rank on rank 0's machine knows its offset.
  const double on_one_machine = recorder.started_at() - ranks.from_each(recorder.started_at()).front();
  return least <= on_one_machine && on_one_machine <= most ? on_one_machine : (least + most) / 2;
}

struct Outline {
  std::int64_t tasks;
  std::int64_t messages;
  std::int64_t dropped;
  double longest_chain_seconds;
  double work_bound_seconds;
};

template <class T>
std::vector<T> take_first(std::span<const T>& all, std::int64_t count) {
  const auto taken = all.first(static_cast<std::size_t>(count));
  all = all.subspan(taken.size());
  return {taken.begin(), taken.end()};
}

}  // namespace

std::vector<RankTrace> detail::gather_traces(Ranks& ranks, const Recorder& recorder) {
  std::vector<RankTrace> all;
  RankTrace& mine = all.emplace_back(recorder.trace());
  if (ranks.count() == 1) return all;

  const double offset = offset_to_rank_0(ranks, recorder);
  for (TaskEvent& task : mine.tasks) task.start += offset;
  for (MessageEvent& message : mine.messages) {
    message.start += offset;
    message.end += offset;
  }
  std::string joined;
  for (const std::string& name : mine.codelets) joined += name + '\0';
  const auto names = ranks.text_from_each(joined);
  const auto outlines =
      ranks.from_each(Outline{std::ssize(mine.tasks), std::ssize(mine.messages), mine.dropped,
                              mine.longest_chain_seconds, mine.work_bound_seconds});
  const auto tasks = ranks.gather<TaskEvent>(mine.tasks);
  const auto messages = ranks.gather<MessageEvent>(mine.messages);
  all.clear();
  if (ranks.rank() != 0) return all;

  std::span tasks_left(tasks);
  std::span messages_left(messages);
  for (const Outline& outline : outlines) {
    std::istringstream list(names[all.size()]);
    all.push_back({.tasks = take_first(tasks_left, outline.tasks),
                   .messages = take_first(messages_left, outline.messages),
                   .dropped = outline.dropped,
                   .longest_chain_seconds = outline.longest_chain_seconds,
                   .work_bound_seconds = outline.work_bound_seconds});
    for (std::string name; std::getline(list, name, '\0');) all.back().codelets.push_back(name);
  }
  return all;
}

}  // namespace triga
