// NumPy's format: a magic, a version, the length of a header, that header as a Python dictionary, and the elements.

#include "cert_io/formats.hpp"

#include <cstring>

namespace cubrick::io {
namespace {

/// The text after a key, between two marks.
std::string_view field(std::string_view header, std::string_view key, char opens, char closes) {
  const std::size_t named = header.find(key);
  const std::size_t start = named == std::string_view::npos ? named : header.find(opens, named + key.size());
  const std::size_t end = start == std::string_view::npos ? start : header.find(closes, start + 1);
  if (end == std::string_view::npos) {
    fail<FileError>("its header has no {}", key);
  }
  return header.substr(start + 1, end - start - 1);
}

template <class T> T element_at(const char* bytes, bool is_big_endian) {
  std::array<char, sizeof(T)> element{};
  std::copy_n(bytes, sizeof(T), element.begin());
  if (is_big_endian) {
    std::ranges::reverse(element);
  }
  return std::bit_cast<T>(element);
}

using Convert = double (*)(const char* bytes, bool is_big_endian);

template <class T> double convert(const char* bytes, bool is_big_endian) {
  const T element = element_at<T>(bytes, is_big_endian);
  if constexpr (std::is_integral_v<T>) {
    if (std::cmp_greater(element, 1LL << 53) || std::cmp_less(element, -(1LL << 53))) {
      fail<FileError>("{} is too large to be exact as a float64", element);
    }
  }
  return static_cast<double>(element);
}

Convert converter_for(std::string_view type) {
  const std::map<std::string_view, Convert> converters{{"f4", convert<float>},         {"f8", convert<double>},
                                                       {"i1", convert<std::int8_t>},   {"i2", convert<std::int16_t>},
                                                       {"i4", convert<std::int32_t>},  {"i8", convert<std::int64_t>},
                                                       {"u1", convert<std::uint8_t>},  {"u2", convert<std::uint16_t>},
                                                       {"u4", convert<std::uint32_t>}, {"u8", convert<std::uint64_t>}};
  if (type.empty() || !converters.contains(type.substr(1))) {
    fail<FileError>("its type, '{:.40}', is not supported: save a plain array of float64, float32 or integers", type);
  }
  return converters.at(type.substr(1));
}

/// Where each element of a row lies, in rows, if the first axis is the fastest.
std::vector<std::size_t> fortran_columns(std::span<const std::size_t> shape) {
  std::vector<std::size_t> places{0};
  for (const std::size_t size : shape) {
    const std::size_t stride = places.size();
    for (const std::size_t place : std::exchange(places, {})) {
      for (std::size_t index = 0; index < size; ++index) {
        places.push_back(place + index * stride);
      }
    }
  }
  return places;
}

} // namespace

std::vector<double> parse_npy_table(std::string_view bytes, std::size_t columns) {
  if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY") || bytes[6] < 1 || bytes[6] > 3) {
    throw FileError("it is not a NumPy array of version 1 to 3");
  }
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  const std::string_view header = bytes.substr(start, start == 10 ? element_at<std::uint16_t>(&bytes[8], false)
                                                                  : element_at<std::uint32_t>(&bytes[8], false));
  const std::string_view data = bytes.substr(start + header.size());
  const std::string_view type = field(header, "'descr'", '\'', '\'');
  const Convert convert = converter_for(type);
  const std::size_t element_bytes = type.back() - '0';

  const std::string_view shape_text = field(header, "'shape'", '(', ')');
  std::vector<std::size_t> shape;
  for (const std::string_view size : split(shape_text, ", L")) {
    shape.push_back(parse_number<std::size_t>(size, "shape"));
  }
  if (shape.size() < 2) { // One row alone.
    shape.insert(shape.begin(), 1);
  }
  const std::span row_shape = std::span(shape).subspan(1);
  if (std::ranges::fold_left(row_shape, 1.0, std::multiplies<double>{}) != static_cast<double>(columns)) {
    fail<FileError>("its shape is ({:.60}), where rows of {} numbers are due", shape_text, columns);
  }
  const std::size_t rows = shape.front();
  if (data.size() / (columns * element_bytes) != rows || data.size() % (columns * element_bytes) != 0) {
    fail<FileError>("it is truncated or too long: it has {} bytes for the shape ({:.60})", data.size(), shape_text);
  }
  const bool is_fortran = trimmed(field(header, "'fortran_order'", ':', ',')) == "True";
  const std::vector<std::size_t> places = fortran_columns(row_shape);
  std::vector<double> numbers(rows * columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t element = is_fortran ? places[column] * rows + row : row * columns + column;
      numbers[row * columns + column] = convert(&data[element * element_bytes], type.front() == '>');
    }
  }
  return numbers;
}

} // namespace cubrick::io
