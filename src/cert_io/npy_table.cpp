#include "cert_io/formats.hpp"
#include "io/npy.hpp"

#include <fmt/ranges.h>

namespace cubrick::io {
namespace {

/// Where each element of a row lies, in rows, if the first axis is the fastest.
std::vector<std::size_t> fortran_columns(std::span<const std::int64_t> shape) {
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
  const NpyHeader header = parse_npy_header(bytes);
  const std::span data = std::as_bytes(std::span(bytes)).subspan(header.bytes);
  std::vector<std::int64_t> shape = header.shape;
  if (shape.size() < 2) { // One row alone.
    shape.insert(shape.begin(), 1);
  }
  const std::span row_shape = std::span(shape).subspan(1);
  const auto shape_text = [&] { return fmt::to_string(fmt::join(header.shape, ", ")); };
  if (std::ranges::min(shape) < 0 ||
      std::ranges::fold_left(row_shape, 1.0, std::multiplies<double>{}) != static_cast<double>(columns)) {
    fail<FileError>("its shape is ({:.60}), where rows of {} numbers are due", shape_text(), columns);
  }
  const std::size_t rows = shape.front();
  const std::size_t row_bytes = columns * stored_bytes(header.type);
  if (data.size() / row_bytes != rows || data.size() % row_bytes != 0) {
    fail<FileError>("it is truncated or too long: it has {} bytes for the shape ({:.60})", data.size(), shape_text());
  }
  const std::vector<std::size_t> places = fortran_columns(row_shape);
  std::vector<double> numbers(rows * columns);
  with_voxel_type(voxel_type_for(header.type), [&]<class T>(T) {
    std::vector<T> elements(numbers.size());
    const std::span room = std::as_writable_bytes(std::span(elements));
    std::ranges::copy(data, room_for_stored(header.type, room).begin());
    decode(header.type, header.byte_order, room);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        numbers[row * columns + column] =
            elements[header.is_fortran ? places[column] * rows + row : row * columns + column];
      }
    }
  });
  return numbers;
}

} // namespace cubrick::io
