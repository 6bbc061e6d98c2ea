// cdd's polyhedra. A row `b -A` means `b - A x >= 0`, and a generator starts with 1 for a point and 0 for a ray.

#include "cert/contents.hpp"
#include "cert_io/formats.hpp"

#include <set>

namespace cubrick::io {
namespace {

struct Fraction {
  double over;
  double under;
};

Fraction fraction_in(std::string_view word) {
  const std::size_t slash = word.find('/');
  const Fraction fraction{finite_number_in(word.substr(0, slash)),
                          slash == std::string_view::npos ? 1 : finite_number_in(word.substr(slash + 1))};
  if (fraction.under <= 0) {
    fail<FileError>("'{:.40}' has a denominator that is not positive", word);
  }
  return fraction;
}

/// A row means the same at any scale, so its fractions become whole numbers where double holds those exactly.
std::vector<double> row_of(std::span<const Fraction> fractions) {
  double scale = 1;
  for (const Fraction& fraction : fractions) {
    const double multiple = std::fmod(scale, fraction.under) == 0 ? scale : scale * fraction.under;
    scale = multiple < 0x1p53 ? multiple : scale;
  }
  return {std::from_range, fractions | std::views::transform([&](Fraction f) { return f.over * (scale / f.under); })};
}

class CddReader {
public:
  explicit CddReader(bool has_generators) : has_generators_(has_generators) {}

  void take(std::string_view line) {
    const std::vector<std::string_view> words = split(line);
    const std::string first = lowercase(words.front());
    if (stage_ == Stage::rows) {
      if (first == "end") {
        end_rows();
      } else if (!first.starts_with('*')) {
        std::ranges::for_each(words, [&](std::string_view word) { take_number(word); });
      }
    } else if (stage_ == Stage::sizes) {
      take_sizes(words);
    } else if (first == "begin") {
      if (stage_ == Stage::options) {
        throw FileError("a second polyhedron begins: save each in its own file");
      }
      stage_ = Stage::sizes;
    } else if (first == "linearity" || first == "equality" || first == "partial_enum") {
      take_linearity(words);
    } else if (first == "hull" && words.size() == 1) { // The old way to say "V-representation".
      has_generators_ = true;
    } else if (first == "nonnegative") {
      throw FileError("'nonnegative' is not supported: write those rows out");
    } else if (stage_ == Stage::preamble && first.ends_with("-representation")) {
      has_generators_ = first.starts_with('v');
    }
  }

  Region finish() {
    if (stage_ != Stage::options) {
      throw FileError(stage_ == Stage::preamble ? "it has no line 'begin'" : "it is truncated: it has no line 'end'");
    }
    const std::size_t count = numbers_.size() / columns_;
    for (const std::size_t row : both_ways_) {
      if (row < 1 || row > count) {
        fail<FileError>("its linearity names row {}, and it has {}", row, count);
      }
      for (std::size_t column = 0; column < columns_; ++column) {
        numbers_.push_back(-numbers_[(row - 1) * columns_ + column]);
      }
    }
    Region region{static_cast<int>(columns_ - 1), {}};
    if (has_generators_) {
      region = hull_of(numbers_, region.dimension);
    }
    for (std::size_t first = 0; first < numbers_.size() && !has_generators_; first += columns_) {
      region.faces.append_range(std::span(numbers_).subspan(first + 1, columns_ - 1) |
                                std::views::transform(std::negate{}));
      region.faces.push_back(numbers_[first]);
    }
    cert::validate_region(region, 0);
    return region;
  }

private:
  enum class Stage : std::uint8_t { preamble, sizes, rows, options };

  void take_sizes(std::span<const std::string_view> words) {
    if (words.size() != 3) {
      throw FileError("after 'begin' the numbers of rows and columns are due, and their type");
    }
    if (!words[0].starts_with('*')) { // lrs writes stars, as it does not know yet.
      rows_ = parse_number<std::size_t>(words[0], "number of rows");
    }
    columns_ = parse_number<std::uint32_t>(words[1], "number of columns");
    cert::validate_dimension(static_cast<std::int64_t>(columns_) - 1);
    stage_ = Stage::rows;
  }

  void take_linearity(std::span<const std::string_view> words) {
    if (words.size() < 2 || parse_number<std::size_t>(words[1], "linearity") != words.size() - 2) {
      throw FileError("its linearity must give a count and then so many rows");
    }
    for (const std::string_view word : words.subspan(2)) {
      both_ways_.insert(parse_number<std::size_t>(word, "linearity"));
    }
  }

  void take_number(std::string_view word) {
    row_.push_back(fraction_in(word));
    if (row_.size() == columns_) {
      const std::vector<double> row = row_of(row_);
      if (!has_generators_) {
        cert::validate_face(std::span(row).subspan(1), row.front(),
                            [&] { return fmt::format("row {}", numbers_.size() / columns_ + 1); });
      }
      numbers_.append_range(row);
      row_.clear();
    }
  }

  void end_rows() {
    if (!row_.empty() || rows_.value_or(numbers_.size() / columns_) != numbers_.size() / columns_) {
      fail<FileError>("it has {} numbers, which are not {} rows of {}", numbers_.size() + row_.size(),
                      rows_ ? std::to_string(*rows_) : "whole", columns_);
    }
    stage_ = Stage::options;
  }

  bool has_generators_;
  Stage stage_ = Stage::preamble;
  std::optional<std::size_t> rows_;
  std::size_t columns_ = 0;
  std::set<std::size_t> both_ways_;
  std::vector<Fraction> row_;
  std::vector<double> numbers_;
};

} // namespace

Region parse_cdd(std::string_view text, bool has_generators) {
  CddReader reader(has_generators);
  for_each_line(text, [&](std::string_view line) { reader.take(line); });
  return reader.finish();
}

} // namespace cubrick::io
