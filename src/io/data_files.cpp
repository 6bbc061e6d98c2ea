#include "io/data_files.hpp"

#include "io/text.hpp"

namespace cubrick::io {
namespace {

class NameList {
public:
  explicit NameList(const std::filesystem::path& folder) : folder_(folder) {}

  void add(std::string_view name) {
    constexpr std::size_t most_files = 65'536;
    constexpr std::size_t longest_name = 4096;
    bytes_ += name.size() + folder_.native().size();
    if (files_.size() == most_files || name.size() > longest_name || bytes_ > 256 * most_files) {
      fail<FileError>("it names over {} data files, or their names are too long", most_files);
    }
    files_.push_back(folder_ / name);
  }

  std::vector<std::filesystem::path> finish() {
    return files_.empty() ? throw FileError("it names no data file") : std::move(files_);
  }

private:
  const std::filesystem::path& folder_;
  std::vector<std::filesystem::path> files_;
  std::size_t bytes_ = 0;
};

/// Takes the whole numbers off the end of a field.
std::vector<std::int32_t> take_numbers(std::string_view& field) {
  std::vector<std::int32_t> numbers;
  for (std::size_t blank = 0; numbers.size() < 4 && (blank = field.find_last_of(kBlanks)) != std::string_view::npos;) {
    const std::optional<std::int32_t> number = number_in<std::int32_t>(field.substr(blank + 1));
    if (!number) {
      break;
    }
    numbers.insert(numbers.begin(), *number);
    field = trimmed(field.substr(0, blank));
  }
  return numbers;
}

void add_numbered(std::string_view pattern, std::span<const std::int32_t> numbers, NameList& names) {
  const std::size_t mark = pattern.find('%');
  const std::size_t letter = pattern.find_first_not_of("0123456789", mark + 1);
  if (numbers.size() < 3 || numbers[2] == 0 || letter == std::string_view::npos || letter > mark + 3 ||
      !std::string_view("diu").contains(pattern[letter])) {
    throw FileError("its data files need a pattern, a first and last number and a step, as in 'z%03d.raw 1 9 1'");
  }
  const std::string_view digits = pattern.substr(mark + 1, letter - mark - 1);
  const int width = number_in<int>(digits).value_or(0);
  const std::int64_t last = numbers[1];
  const std::int64_t step = numbers[2];
  for (std::int64_t number = numbers[0]; step > 0 ? number <= last : number >= last; number += step) {
    const std::string text =
        digits.starts_with('0') ? fmt::format("{:0{}}", number, width) : fmt::format("{:{}}", number, width);
    names.add(fmt::format("{}{}{}", pattern.substr(0, mark), text, pattern.substr(letter + 1)));
  }
}

} // namespace

bool announces_list(std::string_view field) {
  const std::vector<std::string_view> words = split(field.substr(0, 16));
  return !words.empty() && words.front() == "LIST" && field.size() <= std::string_view("LIST 2D").size();
}

std::vector<std::filesystem::path> data_files(std::string_view field, TextReader& rest,
                                              const std::filesystem::path& folder) {
  NameList names(folder);
  std::string_view pattern = field;
  if (announces_list(field)) {
    for (auto line = rest.line(); line && !trimmed(*line).empty(); line = rest.line()) {
      names.add(trimmed(*line));
    }
  } else if (const std::vector<std::int32_t> numbers = take_numbers(pattern);
             !numbers.empty() && pattern.contains('%')) {
    add_numbered(pattern, numbers, names);
  } else {
    names.add(field);
  }
  return names.finish();
}

} // namespace cubrick::io
