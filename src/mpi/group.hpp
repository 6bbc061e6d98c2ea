#pragma once

#include <cubrick/mpi.hpp>

#include <ranges>

namespace cubrick::mpi {

/// A private copy of a communicator. So that no rank waits for one that has thrown, all that can throw between two
/// collective calls runs in together().
class Group {
public:
  struct Message {
    int peer;
    std::span<std::byte> bytes;
  };

  explicit Group(MPI_Comm communicator);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  [[nodiscard]] MPI_Comm get() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

  void together(const std::function<void()>& work) const;
  /// The same for work that has a result.
  template <class Work> [[nodiscard]] auto made_together(Work work) const {
    std::optional<decltype(work())> result;
    together([&] { result.emplace(work()); });
    return std::move(*result); // NOLINT(bugprone-unchecked-optional-access): otherwise that has thrown
  }
  /// Throws InvalidArgument unless all ranks describe their arguments alike.
  void require_same(const std::string& description) const;
  [[nodiscard]] std::string broadcast(std::string text, int root = 0) const;

  template <class T> [[nodiscard]] std::vector<T> gather(const T& own) const {
    std::vector<T> all(size_);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator_);
    return all;
  }

  /// Between two ranks, sends and receives match in order and size.
  void transfer(std::span<const Message> sends, std::span<const Message> receives);
  /// Leaves on each rank the bitwise OR of all ranks' bytes.
  void overlay(std::span<std::byte> bytes);

  /// Sends each rank its list, and returns the one from each.
  template <class T> [[nodiscard]] std::vector<std::vector<T>> trade(std::vector<std::vector<T>> outgoing) {
    std::vector<std::uint64_t> counts{std::from_range, outgoing | std::views::transform(std::ranges::size)};
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, counts.data(), 1, MPI_UINT64_T, communicator_);
    std::vector<std::vector<T>> incoming;
    std::vector<Message> sends;
    std::vector<Message> receives;
    together([&] {
      for (int peer = 0; peer < size_; ++peer) {
        sends.push_back({peer, std::as_writable_bytes(std::span(outgoing[peer]))});
        receives.push_back({peer, std::as_writable_bytes(std::span(incoming.emplace_back(counts[peer])))});
      }
    });
    transfer(sends, receives);
    return incoming;
  }

private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

/// MPI counts in ints, so this calls `use(data, count)` for runs of the bytes.
template <class Byte, class Use> void in_runs(std::span<Byte> bytes, Use use) {
  constexpr std::size_t longest = 1 << 30;
  for (std::size_t first = 0; first < bytes.size(); first += longest) {
    use(&bytes[first], static_cast<int>(std::min(longest, bytes.size() - first)));
  }
}

} // namespace cubrick::mpi
