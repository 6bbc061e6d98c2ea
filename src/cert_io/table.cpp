// Tables of numbers as text, the way people and spreadsheets save them.

#include "cert_io/header_names.hpp"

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

constexpr std::string_view kAnySeparator = " \t,;\"";

/// Also within brackets, or after a minus sign that is not ASCII.
bool looks_like_number(std::string_view word) {
  const auto is_decoration = [](char c) {
    return static_cast<unsigned char>(c) > 127 || std::string_view("()[]{}'").contains(c);
  };
  std::string bare(word);
  std::erase_if(bare, is_decoration);
  return number_in(bare).has_value();
}

/// A spreadsheet's errors, such as "#N/A" and "#DIV/0!", are not comments.
bool is_comment(std::string_view line) {
  const std::string_view first = line.substr(0, line.find_first_of(kAnySeparator));
  return line.starts_with('#') && first != "#N/A" && !first.ends_with('!') && !first.ends_with('?');
}

class TableReader {
public:
  explicit TableReader(const Columns& groups)
      : groups_(groups), columns_(std::ranges::distance(groups | std::views::join)), cell_count_(columns_) {}

  void take(std::string_view line) {
    if (line.find_first_not_of(kAnySeparator) == std::string_view::npos) {
      return;
    }
    if (const std::string_view text = trimmed(line); is_comment(text)) {
      if (separator_ == 0 && !places_) {
        take_preamble(text.substr(1)); // NumPy saves its header so.
      }
    } else if (separator_ != 0 || starts_data(line)) {
      take_row(line);
    } else {
      take_preamble(line);
    }
  }

  std::vector<double> finish() {
    if (numbers_.empty() && !places_) {
      fail<FileError>("it has no row of {} numbers", columns_);
    }
    if (!first_with_comma_.empty() && !has_decimal_comma_) {
      fail<FileError>("the comma in '{:.40}' may mark decimals or thousands: save it with decimal points",
                      first_with_comma_);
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

  /// pandas starts with a nameless column of row numbers.
  bool names_row_numbers(std::string_view line) {
    return separator_for(line, columns_ + 1) != 0 && cells_.front().empty();
  }

  /// A spoilt first row must not pass for a title.
  bool starts_data(std::string_view line) {
    if (!places_ && names_row_numbers(line)) {
      return false;
    }
    const Cells words = split(line, kAnySeparator);
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(words, looks_like_number));
    const bool is_mostly_numbers =
        2 * numbers > words.size() || (2 * numbers == words.size() && words.size() == cell_count_);
    return is_mostly_numbers ||
           (numbers > 0 && (places_ || (looks_like_number(words.front()) && words.size() == cell_count_)));
  }

  /// A title, or a header, which may put the axes in another order and name further columns after them.
  void take_preamble(std::string_view line) {
    const bool has_row_numbers = names_row_numbers(line);
    if (!has_row_numbers && separator_for(line, columns_) == 0) {
      split_cells(line, likeliest_separator(line), cells_);
    }
    const std::size_t skipped = has_row_numbers ? 1 : 0;
    const auto places =
        cells_.size() < columns_ ? std::nullopt : places_named(std::span(cells_).subspan(skipped, columns_), groups_);
    if (places || has_row_numbers) {
      places_ = places;
      skipped_ = skipped;
      cell_count_ = cells_.size();
    } else if (const std::string lower = lowercase(line); lower.contains("qx") && lower.find("qw") < lower.find("qx")) {
      throw FileError("it names qw before qx, but is no header with a name for each column");
    }
  }

  static char likeliest_separator(std::string_view line) {
    const std::string_view marks = ";,\t";
    const auto* mark = std::ranges::find_if(marks, [&](char c) { return line.contains(c); });
    return mark != marks.end() ? *mark : ' ';
  }

  void take_row(std::string_view line) {
    const bool is_first = separator_ == 0;
    if (is_first) {
      const char fitting = separator_for(line, cell_count_);
      separator_ = fitting != 0 ? fitting : likeliest_separator(line);
    }
    split_cells(line, separator_, cells_);
    if (cells_.size() != cell_count_) {
      fail<FileError>("it has {} values where {} are due", cells_.size(), cell_count_);
    }
    const auto text_of = [](std::size_t number) { return std::to_string(number); };
    if (is_first && columns_ > 3 && std::ranges::equal(cells_, std::views::iota(0UZ, columns_), {}, {}, text_of)) {
      throw FileError("it may be a row or the numbers of the columns: remove it, or write it with decimal points");
    }
    numbers_.resize(numbers_.size() + columns_);
    for (std::size_t column = 0; column < columns_; ++column) {
      numbers_[numbers_.size() - columns_ + (places_ ? (*places_)[column] : column)] =
          number_of(cells_[skipped_ + column]);
    }
  }

  double number_of(std::string_view cell) {
    std::optional<double> number = number_in(cell);
    has_points_ = has_points_ || cell.contains('.');
    if (!number && cell.contains(',')) {
      const std::string_view whole = cell.substr(cell.find_first_not_of("+-"));
      has_decimal_comma_ = has_decimal_comma_ || separator_ == ';' || whole.starts_with('0') || whole.find(',') > 3 ||
                           whole.size() - whole.find(',') != 4;
      first_with_comma_ = first_with_comma_.empty() ? cell : first_with_comma_;
      std::string with_point(cell);
      with_point[with_point.find(',')] = '.';
      number = number_in(with_point);
    }
    if (!number) {
      fail<FileError>("'{:.40}' is not a number", cell);
    }
    if (has_points_ && !first_with_comma_.empty()) {
      fail<FileError>("'{:.40}' and an earlier number differ in their decimal mark: save all with a point, and with "
                      "nothing between thousands",
                      cell);
    }
    return *number;
  }

  const Columns& groups_;
  std::size_t columns_;
  /// In each line, of which `skipped_` come before the columns.
  std::size_t cell_count_;
  std::size_t skipped_ = 0;
  /// Where in a row each column goes, if a header says so.
  std::optional<std::vector<std::size_t>> places_;
  char separator_ = 0;
  bool has_points_ = false;
  std::string_view first_with_comma_;
  bool has_decimal_comma_ = false;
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
