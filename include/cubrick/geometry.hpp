#pragma once

#include <array>
#include <cstdint>

/// Marks a function that compiles for both the CPU and CUDA.
#ifdef __CUDACC__
#define CUBRICK_HOST_DEVICE __host__ __device__
#else
#define CUBRICK_HOST_DEVICE
#endif

namespace cubrick {

template <class T> struct Vec3 {
  T x;
  T y;
  T z;

  /// Selects by value, which keeps a Vec3 in registers on the GPU.
  CUBRICK_HOST_DEVICE constexpr T operator[](int axis) const {
    const T y_or_z = axis == 1 ? y : z;
    return axis == 0 ? x : y_or_z;
  }
  template <class U> [[nodiscard]] CUBRICK_HOST_DEVICE constexpr Vec3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }

  friend constexpr bool operator==(const Vec3&, const Vec3&) = default;
  friend CUBRICK_HOST_DEVICE constexpr Vec3 operator+(const Vec3& a, const Vec3& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend CUBRICK_HOST_DEVICE constexpr Vec3 operator-(const Vec3& a, const Vec3& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend CUBRICK_HOST_DEVICE constexpr Vec3 operator*(const Vec3& v, T factor) {
    return {v.x * factor, v.y * factor, v.z * factor};
  }
};

using Index3 = Vec3<std::int64_t>;
using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;

template <class T> CUBRICK_HOST_DEVICE constexpr T product(const Vec3<T>& v) { return v.x * v.y * v.z; }

template <class T> CUBRICK_HOST_DEVICE constexpr T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T> CUBRICK_HOST_DEVICE constexpr Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The voxels from `origin` up to, but not including, `origin + size`.
struct Box {
  Index3 origin{};
  Index3 size{};

  [[nodiscard]] CUBRICK_HOST_DEVICE constexpr Index3 end() const { return origin + size; }
  friend constexpr bool operator==(const Box&, const Box&) = default;
};

/// The top three rows of a 4x4 matrix whose last row is (0, 0, 0, 1).
struct Affine {
  std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

  [[nodiscard]] static Affine scaling(const Vec3d& factors, const Vec3d& origin = {});

  /// Columns 0 to 2 are the steps along each axis, and column 3 is the origin.
  [[nodiscard]] Vec3d column(int index) const;
  void set_column(int index, const Vec3d& value);

  [[nodiscard]] Vec3d apply(const Vec3d& point) const;
  /// The length of one step along each axis.
  [[nodiscard]] Vec3d spacing() const;
  /// Negative for a matrix that mirrors.
  [[nodiscard]] double determinant() const;
  /// Whether every entry is finite and the three axes are independent.
  [[nodiscard]] bool invertible() const;
  /// The matrix must be invertible.
  [[nodiscard]] Affine inverse() const;

  friend bool operator==(const Affine&, const Affine&) = default;
};

} // namespace cubrick
