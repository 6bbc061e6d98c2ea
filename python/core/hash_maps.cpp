#include "bridge.hpp"

#include <cubrick/hash_map.hpp>

namespace cubrick::python {
namespace {

using Column = nb::ndarray<nb::ro, nb::c_contig>;

/// Its arrays lie on its device, and have the types that it was made with.
class Table {
public:
  Table(const Context& context, const Input& key, const Input& value, std::size_t capacity)
      : key_(key.dtype()), value_(value.dtype()), store_(context, {key.itemsize(), value.itemsize()}, capacity, {}) {}

  /// Runs one thread's call at a time, and waits for it.
  template <class Use> auto with_store(Use use) {
    const GilReleased released;
    const std::scoped_lock lock(mutex_);
    const auto result = use(store_);
    store_.context().synchronize();
    return result;
  }

  std::size_t insert(const Column& keys, const Column& values) {
    require(keys, key_);
    require(values, value_);
    if (!std::ranges::equal(std::span(keys.shape_ptr(), keys.ndim()), std::span(values.shape_ptr(), values.ndim()))) {
      throw InvalidArgument("give one value for each key, in the same shape");
    }
    return with_store(
        [&](detail::HashStore& store) { return store.insert(keys.data(), values.data(), keys.size()).added; });
  }

  std::size_t erase(const Column& keys) {
    require(keys, key_);
    return with_store([&](detail::HashStore& store) { return store.erase(keys.data(), keys.size()); });
  }

  nb::tuple find(const Column& keys) {
    require(keys, key_);
    const std::vector<std::size_t> shape(keys.shape_ptr(), keys.shape_ptr() + keys.ndim());
    Buffer<std::byte> values;
    Buffer<std::uint8_t> found;
    with_store([&](detail::HashStore& store) {
      values = {store.context(), keys.size() * value_.bits / 8};
      found = {store.context(), keys.size()};
      store.find(keys.data(), keys.size(), values.data(), found.data());
      return true;
    });
    return nb::make_tuple(export_buffer(std::move(values), shape, value_),
                          export_buffer(std::move(found), shape, nb::dtype<bool>()));
  }

  nb::tuple items() {
    Buffer<std::byte> keys;
    Buffer<std::byte> values;
    const std::size_t count = with_store([&](detail::HashStore& store) {
      keys = {store.context(), store.size() * key_.bits / 8};
      values = {store.context(), store.size() * value_.bits / 8};
      store.list(keys.data(), values.data());
      return store.size();
    });
    return nb::make_tuple(export_buffer(std::move(keys), {count}, key_),
                          export_buffer(std::move(values), {count}, value_));
  }

private:
  static void require(const Column& array, nb::dlpack::dtype type) {
    if (array.dtype() != type) {
      throw InvalidArgument("give keys and values of the map's types");
    }
  }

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
