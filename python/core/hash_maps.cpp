#include "bridge.hpp"

#include <cubrick/hash_map.hpp>

namespace cubrick::python {
namespace {

using Column = nb::ndarray<nb::ro, nb::c_contig>;

/// Its arrays lie on its device, and have the types that it was made with.
class Table {
public:
  Table(const Context& context, const Input& key, const Input& value, std::size_t capacity)
      : context_(context), key_(key.dtype()), value_(value.dtype()),
        store_(context, {key.itemsize(), value.itemsize()}, capacity, {}) {}

  /// Runs one thread's call at a time, and waits for it.
  template <class Use> auto with_store(Use use) {
    const GilReleased released;
    const std::scoped_lock lock(mutex_);
    const auto result = use(store_);
    context_.synchronize();
    return result;
  }

  /// The same for each piece of the keys, whose results it adds up.
  template <class Use> std::size_t sum_over(const Column& keys, Use use) {
    std::size_t sum = 0;
    in_pieces(keys.size(), device_of(keys).is_cuda() ? 1 << 30 : 1 << 24, [&](std::size_t first, std::size_t count) {
      sum += with_store([&](detail::HashStore& store) { return use(store, first, count); });
    });
    return sum;
  }

  std::size_t insert(const Column& keys, const Column& values) {
    require(keys, key_);
    require(values, value_);
    if (!std::ranges::equal(std::span(keys.shape_ptr(), keys.ndim()), std::span(values.shape_ptr(), values.ndim()))) {
      throw InvalidArgument("give one value for each key, in the same shape");
    }
    return sum_over(keys, [&](detail::HashStore& store, std::size_t first, std::size_t count) {
      return store.insert(from(keys, first), from(values, first), count).added;
    });
  }

  std::size_t erase(const Column& keys) {
    require(keys, key_);
    return sum_over(keys, [&](detail::HashStore& store, std::size_t first, std::size_t count) {
      return store.erase(from(keys, first), count);
    });
  }

  nb::tuple find(const Column& keys) {
    require(keys, key_);
    const std::vector<std::size_t> shape(keys.shape_ptr(), keys.shape_ptr() + keys.ndim());
    Buffer<std::byte> values(context_, keys.size() * value_.bits / 8);
    Buffer<std::uint8_t> found(context_, keys.size());
    sum_over(keys, [&](detail::HashStore& store, std::size_t first, std::size_t count) {
      store.find(from(keys, first), count, values.data() + first * value_.bits / 8, found.data() + first);
      return count;
    });
    return nb::make_tuple(export_buffer(std::move(values), shape, value_),
                          export_buffer(std::move(found), shape, nb::dtype<bool>()));
  }

  nb::tuple items() {
    Buffer<std::byte> keys;
    Buffer<std::byte> values;
    const std::size_t count = with_store([&](detail::HashStore& store) {
      keys = {context_, store.size() * key_.bits / 8};
      values = {context_, store.size() * value_.bits / 8};
      store.list(keys.data(), values.data());
      return store.size();
    });
    return nb::make_tuple(export_buffer(std::move(keys), {count}, key_),
                          export_buffer(std::move(values), {count}, value_));
  }

private:
  static const void* from(const Column& array, std::size_t first) {
    return static_cast<const std::byte*>(array.data()) + first * array.itemsize();
  }

  static void require(const Column& array, nb::dlpack::dtype type) {
    if (array.dtype() != type) {
      throw InvalidArgument("give keys and values of the map's types");
    }
  }

  Context context_;
  nb::dlpack::dtype key_;
  nb::dlpack::dtype value_;
  std::mutex mutex_;
  detail::HashStore store_;
};

} // namespace

void bind_hash_maps(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def(nb::init<const Context&, const Input&, const Input&, std::size_t>())
      .def("size", [](Table& self) { return self.with_store(std::mem_fn(&detail::HashStore::size)); })
      .def("insert", &Table::insert)
      .def("erase", &Table::erase)
      .def("find", &Table::find)
      .def("items", &Table::items);
}

} // namespace cubrick::python
