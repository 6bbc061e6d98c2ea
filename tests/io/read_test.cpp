#include "io/npy.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/properties.hpp"
#include "support/sample_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <tiffio.h>

namespace cubrick::test {
namespace {

class Reading : public testing::Test {
protected:
  [[nodiscard]] Volume read(std::string_view name, std::string_view contents) const {
    return read_volume(host(), directory.write(name, contents));
  }

  void expect_sample(std::string_view name, std::string_view contents) const {
    SCOPED_TRACE(name);
    const Volume volume = read(name, contents);
    EXPECT_EQ(Field<std::int16_t>::read(host(), volume.view()).values, sample_field().values);
    EXPECT_EQ(volume.info().index_to_world, Affine::scaling({0.5, 1, 2}));
  }

  static std::string nrrd(std::string_view from = "\n", std::string_view to = "\n") {
    return replaced(kNrrdHeader, from, to) + sample_voxels();
  }

  static std::string metaimage(std::string_view from = "\n", std::string_view to = "\n") {
    return replaced(kMetaImageHeader, from, to) + sample_voxels();
  }

  [[nodiscard]] std::string tiff(bool tiled,
                                 const char* description = "ImageJ=1.54\nimages=8\nslices=8\nspacing=2\n") const {
    const Field<std::int16_t> field = sample_field();
    TIFF* file = TIFFOpen((directory / "made.tif").c_str(), "w");
    for (std::int64_t z = 0; z < field.size.z; ++z) {
      TIFFSetField(file, TIFFTAG_IMAGEWIDTH, 12);
      TIFFSetField(file, TIFFTAG_IMAGELENGTH, 10);
      TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 16);
      TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
      TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
      TIFFSetField(file, TIFFTAG_XRESOLUTION, 2.0);
      TIFFSetField(file, TIFFTAG_YRESOLUTION, 1.0);
      TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, description);
      auto page = Field<std::int16_t>::of({tiled ? 16 : 12, 16, 1},
                                          [&](const Index3& at) { return field[{at.x % 12, at.y % 10, z}]; });
      if (tiled) {
        TIFFSetField(file, TIFFTAG_TILEWIDTH, 16);
        TIFFSetField(file, TIFFTAG_TILELENGTH, 16);
        TIFFWriteEncodedTile(file, 0, page.values.data(), 512);
      } else {
        TIFFWriteEncodedStrip(file, 0, page.values.data(), 240);
      }
      TIFFWriteDirectory(file);
    }
    TIFFClose(file);
    return read_file(directory / "made.tif");
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> each_format() const {
    return {{"a.nii", sample_nifti()}, {"a.nii.gz", gzip(sample_nifti())},
            {"a.nrrd", nrrd()},        {"gz.nrrd", replaced(kNrrdHeader, "raw", "gzip") + gzip(sample_voxels())},
            {"a.mha", metaimage()},    {"strips.tif", tiff(false)},
            {"tiles.tif", tiff(true)}};
  }

  TemporaryDirectory directory;
};

TEST_F(Reading, EachFormat) {
  for (const auto& [name, contents] : each_format()) {
    expect_sample(name, contents);
  }
}

TEST_F(Reading, FilesAsPeopleSaveThem) {
  expect_sample("Größe 1.NII", sample_nifti());
  expect_sample("unzipped by a browser.nii.gz", sample_nifti());
  expect_sample("zipped in parts.nii.gz", gzip(sample_nifti().substr(0, 500)) + gzip(sample_nifti().substr(500)));
  expect_sample("no offset.nii", sample_nifti([](nifti_1_header& header) { header.vox_offset = 0; }));
  expect_sample("windows.nrrd", "\xEF\xBB\xBF" + nrrd("\n", "\r\n") + "\r\n");
  expect_sample("notes.nrrd", nrrd("endian: little", "# a: b\nsizes:=mine\nEndian:  LITTLE "));
  expect_sample("colons.mha", "# By hand\n\n" + metaimage("ElementSpacing =", "ElementSpacing:"));
  expect_sample("no bitpix.nii", sample_nifti([](nifti_1_header& header) { header.bitpix = 0; }));
  std::string decimals = replaced(kNrrdHeader, "raw", "ascii");
  for (const double value : sample_field().values) {
    decimals += fmt::format("{:.3e}\n", value);
  }
  expect_sample("savetxt.nrrd", decimals);
  expect_sample("windows.mha", "\xEF\xBB\xBF" + metaimage("\n", " \r\n"));
  directory.write("LIST of 50% data.raw", sample_voxels());
  expect_sample("detached.nhdr", replaced(kNrrdHeader, "raw\n\n", "raw\ndata file: ./LIST of 50% data.raw"));
  expect_sample("detached.mhd", replaced(kMetaImageHeader, "LOCAL", "LIST of 50% data.raw"));
}

TEST_F(Reading, DataInSeveralFiles) {
  std::string list;
  for (int z = 0; z < 8; ++z) {
    const std::string name = fmt::format("slice {:02}.raw", 20 - 2 * z);
    directory.write(name, "a line\n" + sample_voxels().substr(240UZ * z, 240));
    list += "\n" + name;
  }
  for (const std::string& names : {"LIST" + list, std::string("slice %02d.raw 20 6 -2")}) {
    expect_sample("a.nhdr", replaced(kNrrdHeader, "raw\n\n", "raw\nline skip: 1\ndata file: " + names));
    expect_sample("a.mhd",
                  replaced(kMetaImageHeader, "ElementDataFile = LOCAL", "HeaderSize = -1\nElementDataFile = " + names));
  }
}

TEST_F(Reading, AMetaImageGivesItsDataWhateverItsCompressedSizeSays) {
  const std::string header =
      replaced(kMetaImageHeader, "NDims", "CompressedData = True\nCompressedDataSize = 100\nNDims");
  expect_sample("a.mha", header + gzip(sample_voxels()));
  EXPECT_FAILS(FileError, read("a.mha", header + gzip(sample_voxels()).substr(0, 100)), "truncated");
}

TEST_F(Reading, AMetaImageWithChannels) {
  const auto path = directory.write("a.mha", metaimage("12 10 8", "4 10 8\nElementNumberOfChannels = 3"));
  EXPECT_FAILS(FileError, open_volume(path), "3 channels");
  const auto last = Field<std::int16_t>::of(
      {4, 10, 8}, [all = sample_field()](const Index3& at) { return all[{3 * at.x + 2, at.y, at.z}]; });
  EXPECT_EQ(Field<std::int16_t>::read(host(), Volume(host(), open_volume(path, {2})).view()).values, last.values);
}

TEST_F(Reading, GzipInManyStreamsWithLongHeaders) {
  const auto field = Field<std::int16_t>::random({128, 128, 20}, 0, 30000, 1);
  const std::string_view voxels(reinterpret_cast<const char*>(field.values.data()), 2 * field.values.size());
  std::string streams;
  for (std::size_t at = 0; at < voxels.size(); at += 4001) {
    std::string stream = gzip(voxels.substr(at, 4001));
    stream[3] = 0x18; // A name and a comment follow.
    streams += stream.insert(10, std::string(3000, 'n') + '\0' + std::string(3000, 'c') + '\0');
  }
  const Volume volume(host(), open_raw(directory.write("a.gz", streams), field.view().info));
  EXPECT_EQ(Field<std::int16_t>::read(host(), volume.view()).values, field.values);
}

/// Opening reads only the header, and takes no memory for voxels.
TEST_F(Reading, ClaimsThatAFileCannotHoldAreRefusedOnOpening) {
  const auto open = [&](std::string_view name, const std::string& contents) {
    return open_volume(directory.write(name, contents), {0});
  };
  const auto huge = [](nifti_1_header& header) { std::fill_n(header.dim + 1, 7, 32767); };
  EXPECT_FAILS(FileError, open("a.nii.gz", gzip(sample_nifti(huge))), "room for only");
  EXPECT_FAILS(FileError, open("a.nii", sample_nifti([&](auto& header) { huge(header), header.dim[0] = 7; })), "2^56");
  for (const char* encoding : {"raw", "ascii", "gzip", "bzip2"}) {
    EXPECT_FAILS(FileError, open("a.nrrd", replaced(nrrd("raw", encoding), "12 10 8", "9999 9999 9999")),
                 "room for only");
  }
  EXPECT_FAILS(FileError, open("a.nhdr", nrrd("raw", "raw\ndata file: %d 1 2000000000 1")), "over 65536");
  EXPECT_FAILS(FileError, open("a.mha", metaimage("12 10 8", "8388608 8388608 8388608")), "limits");
  EXPECT_FAILS(FileError, open("a.npy", io::format_npy_header(VoxelType::uint8, std::array{9999L, 9999L, 9999L})),
               "room for only");
  EXPECT_FAILS(FileError,
               open("a.tif", tiff(false, "<OME><Image><Pixels SizeZ='4000000000'><TiffData/></Pixels></Image></OME>")),
               "limit");
  const std::string width_of_12("\x00\x01\x03\x00\x01\x00\x00\x00\x0c\x00", 10);
  EXPECT_FAILS(FileError, open("a.tif", replaced(tiff(false), width_of_12, width_of_12.substr(0, 8) + "\xff\xff")),
               "cannot hold");
}

/// Too slow for every run: give --gtest_also_run_disabled_tests.
TEST_F(Reading, DISABLED_ACompressedVolumeOfOver4GiB) {
  const VolumeInfo info{{2048, 2048, 1100}, VoxelType::uint8};
  const Context small(Device::cpu(), Budget::parse("64MiB"));
  const VolumeSource source(info, [&](std::int64_t first, const MutableVolumeView& layers) {
    std::fill_n(layers.data, layers.info.bytes(), std::byte{1});
    layers.data[layers.info.bytes() - 1] = first + layers.info.size.z == info.size.z ? std::byte{201} : std::byte{1};
  });
  for (const char* name : {"a.nii.gz", "a.nrrd"}) {
    write_volume(small, source, directory / name);
    const Volume last = slice(small, open_volume(directory / name), Axis::z, info.size.z - 1);
    EXPECT_EQ(Field<std::uint8_t>::read(host(), last.view()).values.back(), 201);
  }
}

TEST_F(Reading, AxesTakeTheUnitOfX) {
  expect_sample("a.nrrd", nrrd("0.5 1 2", "0.5 1000 0.002\nunits: \"microns\" \"nm\" \"mm\""));
  expect_sample("imagej.tif", tiff(false, "ImageJ=1.54\nunit=\\u00B5m\nzunit=nm\nspacing=2000\n"));
  expect_sample("ome.tif", tiff(false, "<OME><Image><Pixels SizeZ='8' PhysicalSizeX='0.5' PhysicalSizeZ='2000' "
                                       "PhysicalSizeZUnit='nm'/></Image></OME>"));
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("raw", "raw\nunits: \"mm\" \"mm\" \"s\"")), "'mm' and 's'");
}

TEST_F(Reading, ANiftiPairIsTheOneNamed) {
  const auto header = [](float spacing) {
    return sample_nifti([&](nifti_1_header& fields) {
             fields.magic[1] = 'i';
             fields.vox_offset = 0;
             fields.pixdim[3] = spacing;
           })
        .substr(0, sizeof(nifti_1_header));
  };
  directory.write("pair.hdr", header(7));
  directory.write("pair.img", std::string(sample_voxels().size(), 'x'));
  directory.write("pair.hdr.gz", gzip(header(2)));
  expect_sample("pair.img.gz", gzip(sample_voxels()));
  expect_sample("pair.hdr.gz", gzip(header(2)));
}

TEST_F(Reading, NiftiPrefersTheSformAndAppliesTheSlope) {
  const Volume volume = read("a.nii", sample_nifti([](nifti_1_header& header) {
                               header.qform_code = header.sform_code = 1;
                               header.srow_x[0] = header.srow_x[1] = header.srow_y[1] = header.srow_z[2] =
                                   header.srow_z[3] = 3;
                               header.scl_slope = -2;
                               header.scl_inter = 5;
                             }));
  EXPECT_EQ(volume.info().index_to_world, (Affine{{{{3, 3, 0, 0}, {0, 3, 0, 0}, {0, 0, 3, 3}}}}));
  EXPECT_EQ(volume.info().value(10), -15);
}

TEST_F(Reading, EveryTruncationIsRefused) {
  for (const auto& [name, contents] : each_format()) {
    // A TIFF can end in metadata that nothing needs.
    const std::size_t needed = contents.size() - (name.ends_with(".tif") ? 80 : 0);
    for (std::size_t length = 0; length < needed; length += length < 400 || length + 40 > needed ? 1 : 37) {
      EXPECT_FAILS(FileError, read(name, contents.substr(0, length)), name) << length;
    }
  }
}

TEST_F(Reading, InconsistentFilesAreRefusedWithTheCause) {
  const auto nifti = [&](auto change) { return read("a.nii", sample_nifti(change)); };
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.dim[3] = 9; }), "truncated");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.dim[1] = 11; }), "more data");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.dim[2] = -10; }), "12x-10x8");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.dim[0] = 9; }), "9 dimensions");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.bitpix = 8; }), "8 bits");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.datatype = DT_COMPLEX64; }), "COMPLEX64");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.sform_code = 1; }), "singular");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.vox_offset = NAN; }), "cannot start");
  EXPECT_FAILS(FileError, nifti([](auto& header) { header.magic[0] = 0; }), "Analyze");
  EXPECT_FAILS(FileError,
               read("a.nii.gz", gzip(sample_nifti([](auto& header) { std::fill_n(header.dim + 1, 3, 30000); }))),
               "truncated");

  std::string damaged = gzip(sample_nifti());
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_FAILS(FileError, read("a.nii.gz", damaged), "damaged");

  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("12 10 8", "12 10")), "2 numbers where 3");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("12 10 8", "12 10 8x")), "'8x'");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("12 10 8", "4294967296 4294967296 2")), "limits");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("0.5 1", "0,5 1")), "'0,5'");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("endian: little\n", "")), "'endian'");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("short", "short\ntype: ushort")), "twice");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("raw", "gzip")), "damaged");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("raw", "raw\nkinds: vector domain domain")), "12 frames or channels");
  EXPECT_FAILS(FileError, read("a.nhdr", nrrd("raw", "raw\ndata file: lost.raw")), "lost.raw");
  EXPECT_FAILS(FileError, read("a.nhdr", nrrd("raw", "raw\ndata file: z%02d.raw 1 8 1")), "z08.raw");
  EXPECT_FAILS(FileError, read("a.mhd", replaced(kMetaImageHeader, "LOCAL", "LIST 2D\na\nb\nc")), "3 data files");
  EXPECT_FAILS(FileError, read("a.nrrd", nrrd("\n", "\r")), "carriage return");
  EXPECT_FAILS(FileError, read("a.tif", tiff(false, R"({"shape": [4, 2, 10, 12]})")), "4 volumes");
  EXPECT_FAILS(FileError, read("a.mha", metaimage("ElementSpacing =", "ElementSpacing")), "is no field");
  EXPECT_FAILS(FileError, read("a.mha", metaimage("NDims", "BinaryData = False\nNDims")), "not a valid integer");
  EXPECT_FAILS(FileError, read("a.nii", sample_nifti() + std::string(16, '\0')), "more data");
  EXPECT_FAILS(FileError, read("a.mha", metaimage("MET_SHORT", "MET_UCHAR")), "more data");
  EXPECT_FAILS(FileError, read("a.tif", replaced(tiff(false), "images=8", "images=9")), "9 images");
}

TEST_F(Reading, WhatIsNoVolumeIsRefused) {
  EXPECT_FAILS(FileError, read_volume(host(), directory / "absent.nii"), "No such file");
  EXPECT_FAILS(FileError, read_volume(host(), directory.path()), "without TIFF slices");
  ASSERT_EQ(mkfifo((directory / "pipe.nii").c_str(), S_IRWXU), 0);
  EXPECT_FAILS(FileError, read_volume(host(), directory / "pipe.nii"), "not a regular file");
  EXPECT_FAILS(FileError, read("a.png", nrrd()), "extension");
  EXPECT_FAILS(FileError, read("a.nii", nrrd()), "NIfTI header");
  EXPECT_FAILS(FileError, read("a.hdr", sample_nifti([](auto& header) { header.magic[1] = 'i'; })), "a.img");
}

TEST_F(Reading, DamagedHeadersGiveAVolumeOrAnError) {
  const auto files = each_format();
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<std::uint8_t, char>>& damage) {
    for (auto [name, contents] : files) {
      for (const auto& [position, byte] : std::span(damage).first(std::min<std::size_t>(damage.size(), 3))) {
        contents[position] = byte;
      }
      try {
        RC_ASSERT(read(name, contents).info().voxels() > 0);
      } catch (const Error& error) {
        RC_ASSERT(std::string_view(error.what()).starts_with("cannot read"));
      }
    }
  }));
}

} // namespace
} // namespace cubrick::test
