#include "io/slice_names.hpp"

#include "io/text.hpp"

#include <map>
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
  /// Those that count.
  std::vector<std::uint64_t> place;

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

/// A file for each value of a number.
using Values = std::map<std::uint64_t, std::string_view>;

void require_even_steps(const Values& values) {
  const auto step = [](const auto& pair) { return get<1>(pair).first - get<0>(pair).first; };
  const auto neighbours = values | std::views::pairwise;
  const std::uint64_t usual = std::ranges::min(neighbours | std::views::transform(step));
  for (const auto& pair : neighbours) {
    if (step(pair) != usual) {
      fail<FileError>("a slice is missing between '{}' and '{}', or they are not evenly numbered with whole numbers",
                      get<0>(pair).second, get<1>(pair).second);
    }
  }
}

/// An axis for each number that varies. The first is enough if it tells all files apart, as it is before a time stamp.
FileAxes count_along_numbers(std::vector<SliceName>& slices) {
  FileAxes axes;
  for (std::size_t number = 0; number < slices.front().numbers.size(); ++number) {
    const auto digits = [&](const SliceName& slice) { return std::string_view(slice.numbers[number]); };
    if (std::ranges::adjacent_find(slices, std::not_equal_to{}, digits) == slices.end()) {
      continue;
    }
    Values values;
    for (SliceName& slice : slices) {
      slice.place.push_back(parse_number<std::uint64_t>(digits(slice), "file names"));
      values.emplace(slice.place.back(), slice.name);
    }
    require_even_steps(values);
    if (axes.empty() && values.size() == slices.size()) {
      return {{std::ssize(values)}};
    }
    const std::vector<std::string_view> label = split(slices.front().words[number], " _-.=");
    const bool is_z = !label.empty() && (label.back() == "z" || label.back() == "slice");
    axes.insert(axes.begin(), {std::ssize(values), is_z ? "" : "channels or time points"});
  }
  return axes;
}

} // namespace

SliceFiles in_slice_order(std::vector<std::string> names) {
  std::ranges::sort(names); // So that a message does not depend on the file system.
  std::vector<SliceName> slices(names.begin(), names.end());
  for (const SliceName& slice : slices) {
    if (slice.words != slices.front().words || slice.numbers.empty()) {
      fail<FileError>(
          "'{}' and '{}' are not numbered slices of one series: give a folder with only one, or name a file",
          names.front(), slice.name == names.front() ? names.back() : slice.name);
    }
  }
  const FileAxes axes = count_along_numbers(slices);
  std::ranges::stable_sort(slices, {}, &SliceName::place);
  if (const auto twin = std::ranges::adjacent_find(slices, {}, &SliceName::place); twin != slices.end()) {
    fail<FileError>("'{}' and '{}' both have the same number: give a folder with only one series", twin->name,
                    twin[1].name);
  }
  if (std::ranges::count_if(axes, &FileAxis::is_spatial) != 1) {
    fail<FileError>("several numbers count from '{}' to '{}': put a 'z' before that of the slice", slices.front().name,
                    slices.back().name);
  }
  if (count_numbers(axes) != std::ssize(slices)) {
    fail<FileError>("slices are missing: the numbers from '{}' to '{}' call for {} files, and there are {}",
                    slices.front().name, slices.back().name, count_numbers(axes), slices.size());
  }
  return {axes, {std::from_range, slices | std::views::transform(&SliceName::name)}};
}

} // namespace cubrick::io
