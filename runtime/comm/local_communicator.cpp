#include "runtime/comm/local_communicator.hpp"
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include "runtime/io/unfinished_file.hpp"
#include "runtime/support/log.hpp"

namespace triga::detail {

std::shared_ptr<const LocalGroup::Parts> LocalGroup::share(int rank, std::string bytes) {
  if (!filling_) filling_ = std::make_shared<Parts>(count_);
  const auto parts = filling_;
  parts->at(rank) = std::move(bytes);
  if (++arrived_ == count_) {
    arrived_ = 0;
    filling_.reset();
    complete_.notify_all();
  }
  complete_.wait(turn_, [&] { return filling_ != parts; });
  return parts;
}

void LocalGroup::send(int source, int target, std::string_view bytes) {
  mailboxes_.at(target).by_source.emplace(source, bytes);
  mailboxes_[target].filled.notify_one();
}

std::string LocalGroup::receive(int source, int target) {
  Mailbox& mailbox = mailboxes_.at(target);
  mailbox.filled.wait(turn_, [&] { return mailbox.by_source.contains(source); });
  return std::move(mailbox.by_source.extract(mailbox.by_source.lower_bound(source)).mapped());
}

RankCommunicator::Announcement LocalCommunicator::announce(const Announcement& mine, std::int64_t /*call*/,
                                                           const std::function<void()>& /*give_up*/) {
  Announcement greatest = mine;
  const auto parts = group_->share(rank_, {reinterpret_cast<const char*>(mine.data()), sizeof mine});
  for (const std::string& part : *parts) {
    Announcement theirs{};
    std::memcpy(theirs.data(), part.data(), sizeof theirs);
    std::ranges::transform(greatest, theirs, greatest.begin(), std::ranges::max);
  }
  return greatest;
}

std::vector<std::string> LocalCommunicator::trade(std::span<const Parcel> outgoing,
                                                  std::span<const int> sources) {
  for (const auto& [target, bytes] : outgoing) group_->send(rank_, target, bytes);
  std::vector<std::string> incoming;
  for (const int source : sources) incoming.push_back(group_->receive(source, rank_));
  parts_received_ += std::ssize(sources);
  return incoming;
}

std::string LocalCommunicator::broadcast(std::string text, int from) {
  return group_->share(rank_, std::move(text))->at(from);
}

void LocalCommunicator::gather(const void* mine, void* all, std::size_t element_size,
                               std::span<const std::int64_t> sizes, bool everywhere) {
  const auto parts = group_->share(rank_, {static_cast<const char*>(mine), sizes[rank_] * element_size});
  if (!everywhere && rank_ != 0) return;
  parts_received_ += count() - 1;
  for (const std::string& part : *parts) all = std::ranges::copy(part, static_cast<char*>(all)).out;
}

RankCommunicator::Lists LocalCommunicator::exchange(const Lists& outgoing) {
  parts_received_ += count() - 1;
  Lists incoming;
  for (int target = 0; target < count(); ++target) {
    const auto bytes = std::as_bytes(std::span(outgoing.at(target)));
    const auto parts = group_->share(rank_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    if (target != rank_) continue;
    for (const std::string& part : *parts)
      std::ranges::copy(
          part, reinterpret_cast<char*>(incoming.emplace_back(part.size() / sizeof(std::int32_t)).data()));
  }
  return incoming;
}

void LocalCommunicator::end_job(int status, const std::string& message) {
  log::write(log::Level::error, message);
  remove_unfinished_files();
  std::_Exit(status);
}

}  // namespace triga::detail
