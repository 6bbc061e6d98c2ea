// Tables of numbers as text, the way people and spreadsheets save them.

#include "cert_io/formats.hpp"

#include <numeric>

namespace cubrick::io {
namespace {

using Cells = std::vector<std::string_view>;

/// Without quotes, and without empty cells at the end. A blank stands for any run of blanks.
void split_cells(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  for (line = separator == ' ' ? trimmed(line) : line; !line.empty();) {
    const std::size_t start = std::min(line.find_first_not_of(' '), line.size() - 1);
    const std::size_t from = line[start] == '"' ? line.find('"', start + 1) : 0;
    const std::size_t end =
        std::min(separator == ' ' ? line.find_first_of(kBlanks, from) : line.find(separator, from), line.size());
    const std::string_view cell = trimmed(line.substr(0, end));
    const bool is_quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
    cells.push_back(is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
    line = separator == ' ' ? trimmed(line.substr(end)) : line.substr(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
}

constexpr std::string_view kNameMarks = " _.-:/()[]0123456789";

/// The axis that a name such as "x", "qw1", "pos_y" or "Z (mm)" stands for, or '?'.
char axis_named(std::string_view name) {
  constexpr std::array<std::string_view, 9> prefixes{"", "q", "p", "t", "r", "o", "pos", "rot", "quat"};
  const std::string lower = lowercase(name);
  for (const std::string_view word : split(lower, kNameMarks)) {
    if (std::string_view("xyzw").contains(word.back()) &&
        std::ranges::contains(prefixes, word.substr(0, word.size() - 1))) {
      return word.back();
    }
  }
  return '?';
}

bool names_orientation(std::string_view name) {
  const std::string lower = lowercase(name);
  return std::ranges::any_of(split(lower, kNameMarks), [](std::string_view word) {
    return word.starts_with('q') || word.starts_with("rot") || word.starts_with("ori");
  });
}

class TableReader {
public:
  explicit TableReader(const Columns& groups) : groups_(groups), axes_(std::from_range, groups | std::views::join) {
    places_.resize(axes_.size());
    std::ranges::iota(places_, 0);
  }

  void take(std::string_view line) {
    if (line.find_first_not_of(" \t,;\"") == std::string_view::npos) {
      return;
    }
    if (const std::string_view text = trimmed(line); text.starts_with('#')) {
      if (separator_ == 0) {
        take_preamble(text.substr(1)); // NumPy saves its header so.
      }
    } else if (separator_ != 0 || starts_data(line)) {
      take_row(line);
    } else {
      take_preamble(line);
    }
  }

  std::vector<double> finish() {
    if (numbers_.empty() && !has_header_) {
      fail<FileError>("it has no row of {} numbers", axes_.size());
    }
    return std::move(numbers_);
  }

private:
  /// Splits the line with a separator that gives it so many cells, and returns that, or 0.
  char separator_for(std::string_view line, std::size_t count) {
    for (const char separator : {';', ',', '\t', ' '}) {
      split_cells(line, separator, cells_);
      if (cells_.size() == count) {
        return separator;
      }
    }
    return 0;
  }

  /// A spoilt first row must not pass for a title.
  bool starts_data(std::string_view line) {
    if (separator_for(line, axes_.size() + 1) != 0 && cells_.front().empty()) {
      return false;
    }
    const Cells words = split(line, " \t,;\"");
    const auto is_number = [](std::string_view word) { return number_in(word).has_value(); };
    return is_number(words.front()) || (words.size() == axes_.size() + skipped_ &&
                                        2 * std::ranges::count_if(words, is_number) >= std::ssize(words));
  }

  /// A title, or a header, which may put the axes in another order. pandas starts with a nameless column of row
  /// numbers.
  void take_preamble(std::string_view line) {
    const bool has_row_numbers = separator_for(line, axes_.size() + 1) != 0 && cells_.front().empty();
    if (!has_row_numbers && separator_for(line, axes_.size()) == 0) {
      return;
    }
    has_header_ = true;
    skipped_ = has_row_numbers ? 1 : 0;
    const std::string named(std::from_range, cells_ | std::views::drop(skipped_) | std::views::transform(axis_named));
    if (axes_.contains('?') || std::ranges::count(named, '?') > std::ssize(named) / 2) {
      return;
    }
    for (std::size_t first = 0; const std::string& group : groups_) {
      const std::string given = named.substr(first, group.size());
      const bool is_whole = std::ranges::is_permutation(given, group);
      for (std::size_t column = 0; column < group.size(); ++column) {
        const std::string_view name = cells_[skipped_ + first + column];
        const bool is_misplaced = axes_.contains('w') && !group.contains('w') && names_orientation(name);
        if (is_misplaced || (!is_whole && given[column] != '?' && given[column] != group[column])) {
          fail<FileError>("column {} is called '{:.40}', where {}{} is due", first + column + 1, name,
                          group.contains('w') ? "q" : "", group[column]);
        }
        places_[first + column] = first + (is_whole ? group.find(given[column]) : column);
      }
      first += group.size();
    }
  }

  void take_row(std::string_view line) {
    const std::size_t due = axes_.size() + skipped_;
    if (separator_ == 0) {
      const char fitting = separator_for(line, due);
      const std::size_t mark = line.contains(';') ? line.find(';') : line.find(',');
      const char likeliest = mark == std::string_view::npos ? ' ' : line[mark];
      separator_ = fitting != 0 ? fitting : likeliest;
    }
    split_cells(line, separator_, cells_);
    if (cells_.size() != due) {
      fail<FileError>("it has {} values where {} are due", cells_.size(), due);
    }
    numbers_.resize(numbers_.size() + axes_.size());
    for (std::size_t column = 0; column < axes_.size(); ++column) {
      numbers_[numbers_.size() - axes_.size() + places_[column]] = number_of(cells_[skipped_ + column]);
    }
  }

  double number_of(std::string_view cell) {
    std::optional<double> number = number_in(cell);
    has_points_ = has_points_ || cell.contains('.');
    if (!number && cell.contains(',')) {
      has_commas_ = true;
      std::string with_point(cell);
      with_point[with_point.find(',')] = '.';
      number = number_in(with_point);
    }
    if (!number) {
      fail<FileError>("'{:.40}' is not a number", cell);
    }
    if (has_points_ && has_commas_) {
      fail<FileError>("'{:.40}' and an earlier number differ in their decimal mark: save all with a point, and with "
                      "nothing between thousands",
                      cell);
    }
    return *number;
  }

  const Columns& groups_;
  std::string axes_;
  /// Where in a row each column goes.
  std::vector<std::size_t> places_;
  std::size_t skipped_ = 0;
  char separator_ = 0;
  bool has_header_ = false;
  bool has_points_ = false;
  bool has_commas_ = false;
  Cells cells_;
  std::vector<double> numbers_;
};

} // namespace

std::vector<double> parse_table(std::string_view text, const Columns& groups) {
  TableReader reader(groups);
  for_each_line(text, [&](std::string_view line) { reader.take(line); });
  return reader.finish();
}

} // namespace cubrick::io
