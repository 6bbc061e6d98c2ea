// TIFF pages, from one file or many, as the layers of a volume.

#include "core/fail.hpp"
#include "io/slice_names.hpp"
#include "io/tiff_description.hpp"
#include "io/tiff_file.hpp"
#include "io/volume_file.hpp"

#include <cubrick/detail/parallel.hpp>

#include <mutex>

namespace cubrick::io {
namespace {

namespace fs = std::filesystem;
using Directories = std::vector<TiffFile::Directory>;

constexpr std::int64_t kMostSlices = 1 << 20;

/// As a directory, stands for the only page of a file.
constexpr std::int64_t kOnlyPage = -1;

struct Page {
  /// Empty for the stack's own file.
  std::string_view file;
  std::int64_t directory;
};

Directories without_thumbnails(Directories directories) {
  if (!std::ranges::all_of(directories, &TiffFile::Directory::is_thumbnail)) {
    std::erase_if(directories, [](const TiffFile::Directory& directory) { return directory.is_thumbnail; });
  }
  return directories;
}

/// The pages of a volume, which are in the file at `path` or beside it.
struct Pages {
  fs::path path;
  Directories directories;
  std::vector<PlaneRun> runs;
  /// Of the planes.
  std::int64_t first = 0;
  std::int64_t stride = 0;
  std::int64_t count = 1;

  /// Takes the planes along z at a place on the other axes.
  void choose(const FileAxes& axes, std::span<const std::int64_t> place) {
    std::int64_t step = 1;
    for (const auto& [axis, index] : std::views::zip(axes, place)) {
      first += index * step;
      if (axis.is_spatial()) {
        stride = step;
        count = axis.length;
      }
      step *= axis.length;
    }
    if (count > kMostSlices) {
      fail<FileError>("it has {} slices, and the limit is {}", count, kMostSlices);
    }
  }

  Page operator[](std::int64_t layer) const {
    const std::int64_t plane = first + layer * stride;
    if (runs.empty()) {
      return {"", plane};
    }
    const auto after = std::ranges::upper_bound(runs, plane, {}, &PlaneRun::first_plane);
    if (after == runs.begin() || plane - after[-1].first_plane >= after[-1].count) {
      fail<FileError>("its description does not say where plane {} is", plane);
    }
    return {after[-1].file, after[-1].first_directory + plane - after[-1].first_plane};
  }
};

/// Keeps the last file open. One serves one thread.
class PageCursor {
public:
  explicit PageCursor(const Pages& pages) : pages_(pages) {}

  template <class Use> void at(const Page& page, Use use) try {
    if (!tiff_ || page.file != file_) {
      file_ = page.file;
      tiff_.emplace(file_.empty() ? pages_.path : pages_.path.parent_path() / file_);
      others_ = file_.empty() ? Directories() : tiff_->directories();
    }
    if (page.directory == kOnlyPage) {
      others_ = without_thumbnails(std::move(others_));
      if (others_.size() > 1) {
        fail<FileError>("it has {} pages where one slice is due: name the file, not its folder", others_.size());
      }
    }
    const Directories& directories = file_.empty() ? pages_.directories : others_;
    if (std::cmp_greater_equal(page.directory, directories.size())) {
      fail<FileError>("it is truncated: it has {} pages, and page {} is due", directories.size(), page.directory + 1);
    }
    tiff_->go_to(directories[std::max<std::int64_t>(page.directory, 0)]);
    use(*tiff_);
  } catch (const FileError& error) {
    throw file_.empty() ? error : FileError(fmt::format("in '{}': {}", file_, error.what()));
  }

private:
  const Pages& pages_;
  std::string file_;
  std::optional<TiffFile> tiff_;
  Directories others_;
};

class TiffStack final : public VolumeFile {
public:
  TiffStack(const VolumeInfo& info, Pages pages, const PageFormat& format, int sample)
      : VolumeFile(info), pages_(std::move(pages)), format_(format), sample_(sample) {}

  void read(std::span<std::byte> layers) override {
    constexpr std::int64_t bytes_worth_a_thread = 512 << 10;
    const std::int64_t bytes = info().dense_strides().z;
    const std::int64_t count = std::ssize(layers) / bytes;
    detail::in_parallel(count, 1 + bytes_worth_a_thread / bytes, [&](std::int64_t first, std::int64_t end) {
      std::unique_ptr<PageCursor> cursor = idle_cursor();
      for (std::int64_t layer = first; layer < end; ++layer) {
        cursor->at(pages_[next_layer_ + layer], [&](const TiffFile& tiff) {
          if (tiff.format() != format_) {
            fail<FileError>("slice {} differs from the first in size or type", next_layer_ + layer + 1);
          }
          tiff.read_page(sample_, layers.subspan(layer * bytes, bytes));
        });
      }
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(cursor));
    });
    next_layer_ += count;
  }

  void skip(std::int64_t layers) override { next_layer_ += layers; }

private:
  /// They are kept, since libtiff walks all pages when a newly opened file first jumps to one.
  std::unique_ptr<PageCursor> idle_cursor() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      return std::make_unique<PageCursor>(pages_);
    }
    std::unique_ptr<PageCursor> cursor = std::move(idle_.back());
    idle_.pop_back();
    return cursor;
  }

  Pages pages_;
  PageFormat format_;
  int sample_;
  std::int64_t next_layer_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<PageCursor>> idle_;
};

/// A pixel's samples count fastest.
FileAxes all_axes(const TiffSeries& series) {
  FileAxes axes{{series.samples, "channels"}};
  axes.append_range(series.axes);
  return axes;
}

std::unique_ptr<VolumeFile> open_stack(const TiffSeries& series, Pages pages, Frame frame) {
  const std::vector<std::int64_t> place = place_of(frame, all_axes(series));
  const std::int64_t sample = place.front();
  pages.choose(series.axes, std::span(place).subspan(1));
  PageFormat format{};
  PageCursor cursor(pages);
  cursor.at(pages[pages.count - 1], [](const TiffFile&) {});
  cursor.at(pages[0], [&](const TiffFile& tiff) {
    format = tiff.format();
    tiff.require_room_for(std::ranges::all_of(pages.runs, &std::string::empty, &PlaneRun::file) ? pages.count : 1);
  });
  if (sample >= format.samples) {
    fail<FileError>("its description lists more channels than the {} of its pixels", format.samples);
  }
  VolumeInfo info = series.info;
  info.size = {format.width, format.height, pages.count};
  info.type = voxel_type_for(format.type);
  return std::make_unique<TiffStack>(info, std::move(pages), format, static_cast<int>(sample));
}

/// Leaves the file at its first page.
std::vector<TiffSeries> series_in(TiffFile& tiff) {
  std::vector<std::string> descriptions = tiff.descriptions();
  const bool starts_with_thumbnail =
      tiff.is_thumbnail() && !std::ranges::any_of(descriptions, is_ome) && tiff.page_count() > 1;
  if (starts_with_thumbnail) {
    tiff.go_to_page(1);
    descriptions = tiff.descriptions();
  }
  const auto step = [&](std::uint32_t tag) { return tiff.field<float>(tag) > 0 ? 1.0 / tiff.field<float>(tag) : 1.0; };
  const PageFormat format = tiff.format();
  VolumeInfo{{format.width, format.height, 1}}.validate();
  const char* const software = tiff.field<const char*>(TIFFTAG_SOFTWARE);
  const FirstPage page{format.width * format.height,
                       format.samples,
                       {step(TIFFTAG_XRESOLUTION), step(TIFFTAG_YRESOLUTION), 1},
                       software != nullptr ? software : ""};
  if (starts_with_thumbnail) {
    tiff.go_to_page(0);
  }
  const auto known = std::ranges::find_if(descriptions, is_known_description);
  return parse_tiff_description(known != descriptions.end() ? *known : "", page);
}

/// Frames count on from one series to the next. Leaves `frame` as the number within the chosen one.
TiffSeries choose_series(const std::vector<TiffSeries>& all, Frame& frame) {
  if (all.size() == 1) {
    return all.front();
  }
  std::int64_t earlier = 0;
  for (const TiffSeries& series : all) {
    const std::int64_t frames = count_frames(all_axes(series));
    if (frame >= earlier && frame < earlier + frames) {
      frame = frame.value_or(0) - earlier;
      return series;
    }
    earlier = count_numbers({{earlier + frames}});
  }
  fail<FileError>("it holds {} images with {} frames in all: choose one with --frame, from 0 to {}", all.size(),
                  earlier, earlier - 1);
}

/// ImageJ and tifffile put all pixels in one run, which is far quicker to read as such. Large stacks have only their
/// first page.
std::optional<ArrayLayout> contiguous_layout(const fs::path& path, TiffFile& tiff, const TiffSeries& series) {
  const PageFormat page = tiff.format();
  const std::optional<std::uint64_t> start = tiff.bare_pixels();
  if (!start) {
    return std::nullopt;
  }
  const std::int64_t pages = tiff.page_count();
  if (!(pages == 1 ? series.may_be_contiguous : pages == count_numbers(series.axes))) {
    return std::nullopt;
  }
  ArrayLayout layout{.axes = {{page.width}, {page.height}}, .type = page.type, .files = {path}};
  layout.axes.insert(tiff.has_planes() ? layout.axes.end() : layout.axes.begin(), {page.samples, "channels"});
  const std::uint64_t page_bytes = count_numbers(layout.axes) * stored_bytes(page.type);
  for (const std::int64_t index : {pages - 1, pages / 2, std::int64_t{0}}) {
    tiff.go_to_page(index);
    if (tiff.format() != page || tiff.bare_pixels() != *start + index * page_bytes) {
      tiff.go_to_page(0);
      return std::nullopt;
    }
  }
  layout.axes.append_range(series.axes);
  layout.offset = *start;
  layout.byte_order = TIFFIsBigEndian(tiff.get()) != 0 ? std::endian::big : std::endian::little;
  layout.ends_data = false;
  return layout;
}

} // namespace

std::unique_ptr<VolumeFile> open_tiff(const fs::path& path, Frame frame) {
  TiffFile tiff(path);
  TiffSeries series = choose_series(series_in(tiff), frame);
  if (const auto layout =
          series.runs.empty() && !series.axes.empty() ? contiguous_layout(path, tiff, series) : std::nullopt) {
    return open_array(series.info, *layout, frame);
  }
  Pages pages{path, tiff.directories(), series.runs};
  if (series.runs.empty()) {
    pages.directories = without_thumbnails(std::move(pages.directories));
    const std::int64_t count = std::ssize(pages.directories);
    const std::int64_t planes = count_numbers(series.axes);
    if (count % planes != 0) {
      fail<FileError>("its description lists {} slices, but its pages number {}", planes, count);
    }
    series.axes.push_back({count / planes, series.axes.empty() ? "" : "stacks that were saved one after another"});
  }
  return open_stack(series, std::move(pages), frame);
}

std::unique_ptr<VolumeFile> open_tiff_folder(const fs::path& folder, Frame frame) {
  std::vector<std::string> names;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      // macOS leaves a hidden twin beside each file.
      if (std::string name = entry.path().filename(); is_tiff_name(name) && !name.starts_with('.')) {
        names.push_back(std::move(name));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw FileError(error.code().message());
  }
  if (names.empty()) {
    throw FileError("it is a folder without TIFF slices: name a file");
  }
  if (names.size() == 1) {
    return open_tiff(folder / names.front(), frame);
  }
  const SliceFiles files = in_slice_order(std::move(names));
  Pages pages{folder / "", {}, {}};
  for (const auto& [plane, name] : std::views::enumerate(files.names)) {
    pages.runs.push_back({plane, 1, kOnlyPage, name});
  }
  TiffSeries series;
  PageCursor(pages).at(pages[0], [&](TiffFile& tiff) { series = series_in(tiff).front(); });
  if (!series.runs.empty() && count_numbers(series.axes) > 1) { // OME's description knows all the files.
    return open_tiff(folder / files.names.front(), frame);
  }
  series.axes = files.axes;
  return open_stack(series, std::move(pages), frame);
}

} // namespace cubrick::io
