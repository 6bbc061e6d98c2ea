#include "io/slice_names.hpp"

#include "io/text.hpp"

#include <ranges>

namespace cubrick::io {
namespace {

constexpr std::string_view kDigits = "0123456789";

struct SliceName {
  std::string name;
  /// The text around the numbers, less the extension.
  std::vector<std::string> words;
  /// As digits without leading zeros.
  std::vector<std::string> numbers;
  std::uint64_t place = 0;

  explicit SliceName(std::string file) : name(std::move(file)) {
    for (std::string_view left = std::string_view(name).substr(0, name.rfind('.'));;) {
      const std::size_t start = left.find_first_of(kDigits);
      words.push_back(lowercase(left.substr(0, start)));
      if (start == std::string_view::npos) {
        break;
      }
      const std::size_t end = std::min(left.find_first_not_of(kDigits, start), left.size());
      const std::size_t first = std::min(left.find_first_not_of('0', start), end - 1);
      numbers.emplace_back(left.substr(first, end - first));
      left.remove_prefix(end);
    }
  }
};

} // namespace

std::vector<std::string> in_slice_order(std::vector<std::string> names) {
  if (names.size() < 2) {
    return names;
  }
  std::ranges::sort(names); // So that a message does not depend on the file system.
  std::vector<SliceName> slices(names.begin(), names.end());
  std::size_t counter = SIZE_MAX;
  for (const SliceName& slice : slices) {
    if (slice.words != slices.front().words || slice.numbers.empty()) {
      fail<FileError>(
          "'{}' and '{}' are not numbered slices of one series: give a folder with only one, or name a file",
          names.front(), slice.name == names.front() ? names.back() : slice.name);
    }
    const auto differing = std::ranges::mismatch(slice.numbers, slices.front().numbers).in1;
    counter = std::min<std::size_t>(
        {counter, slice.numbers.size() - 1, static_cast<std::size_t>(differing - slice.numbers.begin())});
  }
  for (SliceName& slice : slices) {
    slice.place = parse_number<std::uint64_t>(slice.numbers[counter], "file names");
  }
  std::ranges::stable_sort(slices, {}, &SliceName::place);

  const auto steps =
      slices | std::views::pairwise_transform([](const auto& a, const auto& b) { return b.place - a.place; });
  const std::uint64_t usual = std::ranges::min(steps);
  for (const auto& [before, after] : slices | std::views::pairwise) {
    if (before.place == after.place) {
      fail<FileError>("'{}' and '{}' both have the number {}: give a folder with only one series", before.name,
                      after.name, after.place);
    }
    if (usual > 0 && after.place - before.place != usual) {
      fail<FileError>("a slice is missing between '{}' and '{}': restore it, or number them evenly", before.name,
                      after.name);
    }
  }
  return {std::from_range, slices | std::views::transform(&SliceName::name)};
}

} // namespace cubrick::io
