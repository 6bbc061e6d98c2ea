#include "cert/oracle.hpp"
#include "cert/regions.hpp"
#include "cli/command.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace cubrick::test {
namespace {

using Numbers = std::vector<double>;

class CertFiles : public testing::Test {
protected:
  [[nodiscard]] std::vector<Region> regions_in(std::string_view name, std::string_view text) const {
    return read_regions(folder.write(name, text));
  }
  [[nodiscard]] Numbers points_in(std::string_view text, int dimension = 3) const {
    return read_points(folder.write("Zürich points.CSV", text), dimension);
  }
  [[nodiscard]] Scene scene_of(const std::string& object) const {
    return read_scene(folder.write("scene.yaml", "world:\n  collision_objects:\n    - " + object));
  }
  [[nodiscard]] std::filesystem::path npy(const std::string& header, const auto& elements) const {
    const std::string bytes(reinterpret_cast<const char*>(elements.data()), sizeof elements);
    return folder.write("a.npy",
                        std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + bytes);
  }
  static bool holds(const std::vector<Region>& regions, const Numbers& point) {
    return CertSet(host(), regions).locate(point).at(0).region >= 0;
  }

  TemporaryDirectory folder;
  std::filesystem::path data = data_directory() / "convex";
};

TEST_F(CertFiles, RegionYamlKeepsEveryBitAndName) {
  RandomGeometry random(1);
  std::vector<Region> regions;
  for (const char* name : {"z", "A", "true", "1e3", "a: b # \"c\"\n- d\\", "<<", "棚 \xE2\x80\xA8"}) {
    regions.push_back(random.region(random.numbers(5, -1e4, 1e4), 1e-3, 3));
    regions.back().name = name;
  }
  regions[0].faces = {-0.0, 1e-5, 5e-324, 1e22, 3, INFINITY};
  write_regions(folder / "r.YML", regions);
  const std::vector<Region> read = read_regions(folder / "r.YML");
  EXPECT_TRUE(read == regions);
  EXPECT_TRUE(std::signbit(read.at(0).faces[0]));
  EXPECT_TRUE(
      read_file(folder / "r.YML")
          .starts_with(
              "\"z\":\n  ambient_dimension: 5\n  A:\n    - [-0.0, 1.0e-05, 5.0e-324, 1.0e+22, 3.0]\n  b: [.inf]\n"));

  regions[1].name = "z";
  EXPECT_FAILS(InvalidArgument, write_regions(folder / "r.YML", regions), "two regions called 'z'");
  regions[1].name = "\xFF";
  EXPECT_FAILS(InvalidArgument, write_regions(folder / "r.YML", regions), "not UTF-8");
  EXPECT_TRUE(read_regions(folder / "r.YML") == read);
}

TEST_F(CertFiles, MalformedRegionsNameThePlace) {
  const std::string good = "a:\r\n  A: [[1, 0], [0, +1]]\r\n  b: [1, 2]\r\n";
  EXPECT_EQ(regions_in("r.yaml", "\xEF\xBB\xBF" + good).at(0), (Region{2, {1, 0, 1, 0, 1, 2}, "a"}));
  EXPECT_EQ(regions_in("r.yaml", "A: [[1, 0]]\nb: [3]").at(0), (Region{2, {1, 0, 3}}));
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"c:\n  A:\n  - [1, 0]\n  - [0, 0]\n  b: [1, 1]", "line 7: face 1 of region 'c' has a zero normal"},
           {"c: {A: [[1, 0, 0]], b: [1]}", "line 4: region 'c' has 3 dimensions, and those before it have 2"},
           {"c: {A: [[1, 0], [1]], b: [1, 1]}", "face 1 of region 'c' has 1 dimensions"},
           {"c: {A: [[1, 0]], b: [1, 2]}", "1 rows in A, but 2 in b"},
           {"c: {A: [[1, .nan]], b: [1]}", "not finite"},
           {"c: {A: [[1, x]], b: [1]}", "line 4: 'x' is not a number"},
           {"c: {A: [], b: []}", "has no face"},
           {"c: {A: [[1, 0]]}", "'b' is missing"},
           {"c: {A: [[1, 0]", "not valid YAML"},
           {good, "line 4: 'a' comes twice"},
           {"---\n" + good, "second YAML document"},
           {std::string(5000, '['), "open brackets"}}) {
    EXPECT_FAILS(FileError, regions_in("r.yaml", good + text), cause);
  }
  EXPECT_FAILS(FileError, read_regions(folder / "none.yaml"), "none.yaml");
  EXPECT_FAILS(FileError, regions_in("r.json", "{}"), "its extension");
  EXPECT_FAILS(FileError, regions_in("r.ine", "begin\n2 3 real\n1 1 0\n1 0 0\nend"), "line 4: row 2 has a zero normal");
  EXPECT_FAILS(FileError, regions_in("r.ine", "begin\n2 3 real\n1 1 0\nend"), "line 4: it has 3 numbers");
  EXPECT_FAILS(FileError, regions_in("r.ine", "begin\n1 3 real\n1 1 0\n"), "truncated");
  EXPECT_FAILS(FileError, regions_in("r.ine", "begin\n1 3 rational\n1 1/0 0\nend"), "line 3: '1/0'");
  EXPECT_FAILS(FileError, regions_in("r.ine", "linearity 1 2\nbegin\n1 3 real\n1 1 0\nend"), "names row 2");
}

TEST_F(CertFiles, CddPolyhedraOfEveryKind) {
  const std::vector<Region> line = regions_in("l.ext", "linearity 1 2\nbegin\n3 3 integer\n1 5 0\n0 0 2\n0 1 0\nend");
  EXPECT_TRUE(holds(line, {5.001, -1e6}) && holds(line, {1e6, 1e6}) && !holds(line, {4.999, 0}));
  const std::vector<Region> point = regions_in("p.ext", "begin\n1 3 rational\n1 1/2 7\nend");
  EXPECT_TRUE(holds(point, {0.5, 7}) && !holds(point, {0.5, 7.001}) && !holds(point, {0.499, 7}));

  const std::vector<Region> slanted = regions_in("s.ine", "begin\n2 4 integer\n1 1 0 0\n1 13 4 28\nend\nhull");
  EXPECT_TRUE(holds(slanted, {4, 1, 7}) && holds(slanted, {10, 3, 21}) && !holds(slanted, {4, 1, 7 + 1e-14}));

  SKIP_WITHOUT_DATA();
  const auto cdd = [&](const char* name) { return read_regions(data / "cddlib" / name); };
  EXPECT_TRUE(holds(cdd("cube3.ine"), {1, -1, 1}));
  EXPECT_TRUE(holds(cdd("sample.ine"), {std::nextafter(10.0 / 3, 0), 0, 0}));
  EXPECT_FALSE(holds(cdd("sample.ine"), {10.0 / 3, 0, 0})); // That rounds up.
  EXPECT_TRUE(holds(cdd("sampleh5.ine"), {0.5, 0.25, 0}) && !holds(cdd("sampleh5.ine"), {0.25, 0.25, 0.1}));
  EXPECT_TRUE(holds(cdd("nonfull.ine"), {2, 1.5, 1e9}));
  EXPECT_TRUE(holds(cdd("samplelp2.ine"), {0, 3, 4, 0.5}));
  EXPECT_FALSE(holds(cdd("infeas.ine"), Numbers(6, 1)));
  const std::vector<Region> ray = cdd("samplev1.ext");
  EXPECT_TRUE(holds(ray, {1, 1e9, 1}) && !holds(ray, {1, -1e-9, 1}) && !holds(ray, {1.001, 1, 1}));
  EXPECT_EQ(cdd("cyclic10-4.ext").at(0).face_count(), 16);

  // The vertices of the 24-cell are the rows of its dual, whose own vertices are a half of those, turned.
  const Region cell = cdd("reg24-5.ext").at(0);
  EXPECT_EQ(cell.face_count(), 24);
  RandomGeometry random(2);
  for (int round = 0; round < 1000; ++round) {
    Numbers x = random.numbers(4, -1.5, 1.5);
    const bool is_inside = holds({cell}, x);
    std::ranges::sort(x, std::greater{}, [](double n) { return std::abs(n); });
    ASSERT_EQ(is_inside, std::abs(x[0]) + std::abs(x[1]) <= 2);
  }
  for (const auto& entry : std::filesystem::directory_iterator(data / "cddlib")) {
    EXPECT_TRUE(entry.path().filename() == "COPYING" || read_regions(entry).size() == 1);
  }
}

TEST_F(CertFiles, ObjPartsAreObjectsOrClosedGroups) {
  const auto sizes = [&](const std::string& text) {
    return read_parts(folder.write("a.OBJ", text)) |
           std::views::transform([](const Convex& part) { return part.vertices.size(); }) |
           std::ranges::to<std::vector<int>>();
  };
  const std::string corners = "v 0 0 0\r\nv 1 0 0 1 1 1\nv 0 1 0 # y\nv 0 0 \\\n1\n";
  const std::string half = "f -4/1/1 -3//2 -2\nf -4 -1 -3\n";
  const std::string rest = "f -4 -2 -1\nf -3 -1 -2\n";
  const std::string solid = corners + half + rest;
  EXPECT_EQ(sizes("o a\n" + solid + "o b\n" + corners), (std::vector{4, 4}));
  EXPECT_EQ(sizes("g a\n" + solid + "g b\n" + solid), (std::vector{4, 4}));
  EXPECT_EQ(sizes(corners + "g a\n" + half + "g b\n" + rest), std::vector{4});
  EXPECT_EQ(sizes(solid + "v 9 9 9"), std::vector{5});
  EXPECT_FAILS(FileError, sizes("v 0 0 0\nv 1 0"), "line 2: a vertex needs 3");
  EXPECT_FAILS(FileError, sizes("v 0 0 0,5"), "line 1: '0,5' is not a finite number");
  EXPECT_FAILS(FileError, sizes("v 0 0 0\n\nf 1 1 2"), "line 3: it names vertex 2");
  EXPECT_FAILS(FileError, sizes("# nothing"), "no vertex");
  const std::vector<Region> hulls = regions_in("a.obj", solid);
  EXPECT_FAILS(FileError, regions_in("a.obj", solid + "v 9 9 9"), "part 0 is not convex");
  EXPECT_FAILS(FileError, regions_in("a.obj", corners), "part 0 has no face");
  EXPECT_TRUE(holds(hulls, {0.3, 0.3, 0.3}) && !holds(hulls, {0.3, 0.3, 0.41}));

  SKIP_WITHOUT_DATA();
  for (const auto& [name, parts, vertices] : {std::tuple{"decompositions/duck_vhacd.obj", 5, 208},
                                              {"decompositions/lego_vhacd.obj", 83, 1107},
                                              {"decompositions/bottle_coacd.obj", 115, 6700},
                                              {"panda/meshes/collision/link3.obj", 1, 152}}) {
    const std::vector<Convex> read = read_parts(data / name);
    EXPECT_EQ(read.size(), parts);
    EXPECT_EQ(std::ranges::distance(read | std::views::transform(&Convex::vertices) | std::views::join), vertices);
    for (const auto& [part, hull] : std::views::zip(read, read_regions(data / name))) {
      const auto heights = part.vertices | std::views::transform([&](const Vec3d& v) { return height(hull, v); });
      EXPECT_NEAR(std::ranges::max(heights), 0, 1e-9) << name;
    }
  }
}

TEST_F(CertFiles, MoveItScenes) {
  const std::string pose = "primitive_poses: [{position: [1, 2, 3], orientation: {x: 1, y: 0, z: 0, w: 1}}]";
  const Scene can = scene_of("{primitives: [{type: cylinder, dimensions: [4, 0.5]}], " + pose + "}");
  EXPECT_NEAR(can.cylinders.at(0).to.y, 0, 1e-12);
  EXPECT_EQ(can.cylinders.at(0).radius, 0.5);
  const Scene box = scene_of("{primitives: [{type: 1, dimensions: [2, 4, 6]}], " + pose +
                             ", pose: {position: [10, 0, 0], orientation: [0, 0, 1, 0]}}");
  EXPECT_NEAR(box.parts.at(0).vertices.at(7).x, 8, 1e-12);
  EXPECT_NEAR(box.parts.at(0).vertices.at(7).y, 1, 1e-12);
  EXPECT_NEAR(box.parts.at(0).vertices.at(7).z, 5, 1e-12);
  const std::string ball = "{primitives: [{type: sphere, dimensions: [0.25]}], " + pose;
  EXPECT_EQ(scene_of(ball + "}").parts.at(0).radius, 0.25);
  EXPECT_FAILS(FileError, scene_of("{primitives: [{type: torus}], " + pose + "}"), "line 3: 'torus'");
  EXPECT_FAILS(FileError, scene_of("{primitives: [{type: box}]}"), "1 primitives, but 0 primitive_poses");
  EXPECT_FAILS(FileError, scene_of("{planes: [{}]}"), "planes");
  EXPECT_FAILS(FileError, scene_of(ball + "}\n  octomap: {octomap: {data: [1]}}"), "octomap");
  EXPECT_FAILS(FileError, scene_of(ball + ", header: {frame_id: a}}\n    - " + ball + ", header: {frame_id: b}}"),
               "in frame 'b'");

  SKIP_WITHOUT_DATA();
  const Scene thin = read_scene(data / "scenes/scene_thin.yaml");
  EXPECT_EQ(std::pair(thin.parts.size(), thin.cylinders.size()), std::pair(11, 10));
}

TEST_F(CertFiles, TablesAsPeopleSaveThem) {
  for (const char* text : {"1,2.5,-3\n4,5,6e0", "\xEF\xBB\xBFx,y,z\r\n1,2.5,-3\r\n\r\n4,5,+6\r\n",
                           "1;2,5;-3;\n;;;\n4;5;6;", "Scan 7, of 2027\nX (mm)\tY (mm)\tZ (mm)\n1\t2.5\t-3\r4\t5\t6",
                           "  1   2.5 -3\n# note\n4 5 6 ", "\"z\", \"x\", \"y\"\n\"-3\", \"1\", \"2,5\"\n6, 4, 5",
                           ",0,1,2\n0,1,2.5,-3\n1,4,5,6", "# y x z\n2.5 1 -3\n5 4 6"}) {
    EXPECT_EQ(points_in(text), (Numbers{1, 2.5, -3, 4, 5, 6})) << text;
  }
  EXPECT_TRUE(std::isnan(points_in("NaN,1", 2).at(0)));
  EXPECT_TRUE(points_in("x,y,z\n").empty());
  EXPECT_FAILS(FileError, points_in("1,2,3\n\n4,5"), "line 3: it has 2 values where 3 are due");
  EXPECT_FAILS(FileError, points_in("l,2,3\n4,5,6"), "line 1: 'l' is not a number");
  EXPECT_FAILS(FileError, points_in(",2,3\n4,5,6"), "line 1: '' is not a number");
  EXPECT_FAILS(FileError, points_in("1.5\t1,000\t3"), "decimal mark");
  EXPECT_FAILS(FileError, points_in(std::string("1\0,\0", 4)), "not UTF-8");
  EXPECT_EQ(points_in("x,y,z,label\n# z y x\n1,2,3,tree"), (Numbers{1, 2, 3}));
  for (const char* spoilt :
       {"−1,−1,0", "(1.0, 0.0, 0.0)", "p1,1,0,0", "#N/A,0,0", "4,5,6\n#DIV/0!,0,0", "x,y,z\nn/a,?,3"}) {
    EXPECT_FAILS(FileError, points_in(std::string(spoilt) + "\n4,5,6"), "line ");
  }
  EXPECT_FAILS(FileError, points_in("0\t1,500\t0"), "decimals or thousands");
  EXPECT_FAILS(FileError, points_in("0,1,2,3\n5,6,7,8", 4), "the numbers of the columns");
  EXPECT_EQ(read_scene(folder.write("c.xyz", "1 2 3\nnan nan nan")).points.size(), 1);
  EXPECT_FAILS(FileError, read_scene(folder.write("c.xyz", "1 2 3\n1 nan 3")), "c.xyz': point 1");
  EXPECT_FAILS(FileError, read_scene(folder.write("c.xyz", "x y z")), "no point");
  EXPECT_FAILS(FileError, points_in("no numbers"), "no row of 3 numbers");

  const auto motions = [&](const std::string& names) {
    return read_motions(folder.write("m.csv", names + "," + names + "\n1,2,3,4,5,6,7,8,9,10,11,12,13,14"));
  };
  EXPECT_EQ(motions("x,y,z,qx,qy,qz,qw").at(0).to.orientation.w, 14);
  EXPECT_EQ(motions("x,y,z,qw,qx,qy,qz").at(0).to.orientation.w, 11);
  EXPECT_EQ(motions("pX,pY,pZ,orientationW,orientationX,orientationY,orientationZ").at(0).to.orientation.w, 11);
  EXPECT_FAILS(FileError, motions("x,y,z,q0,q1,q2,q3"), "column 4 is called 'q0', where qx is due");
  EXPECT_FAILS(FileError, motions("# xyz then qw qx qy qz"), "qw before qx");
  EXPECT_FAILS(FileError, motions("qx,qy,qz,qw,x,y,z"), "line 1: column 1 is called 'qx', where x is due");
}

TEST_F(CertFiles, NumPyTablesInEitherOrder) {
  const auto header = [](const std::string& type, const char* fortran, const char* shape) {
    return "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  };
  const Numbers expected{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(read_points(npy(header("<f4", "False", "(2, 3)"), std::array<float, 6>{1, 2, 3, 4, 5, 6})), expected);
  EXPECT_EQ(read_points(npy(header("<i8", "True", "(2, 3)"), std::array<std::int64_t, 6>{1, 4, 2, 5, 3, 6})), expected);
  EXPECT_EQ(read_segments(npy(header("<f8", "True", "(1, 2, 3)"), std::array<double, 6>{1, 4, 2, 5, 3, 6})), expected);
  EXPECT_EQ(read_points(npy(header(">i2", "False", "(2,)"), std::array<std::int16_t, 2>{256, 512}), 2),
            (Numbers{1, 2}));
  EXPECT_FAILS(FileError, read_points(npy(header("<f8", "False", "(3, 2)"), std::array<double, 6>{})), "rows of 3");
  EXPECT_FAILS(FileError, read_points(npy(header("<f8", "False", "(999999999999999, 3)"), std::array<double, 6>{})),
               "truncated");
  EXPECT_FAILS(FileError, read_points(npy(header("<c8", "False", "(2, 3)"), std::array<double, 6>{})), "'c8'");
}

class CertCommands : public OnEachDevice {
protected:
  static Process::Result certs(Words words) {
    words.insert(words.begin(), "certs");
    words.append_range(Words{"--device", GetParam()});
    return cubrick(words);
  }

  TemporaryDirectory folder;
  std::string regions = folder / "free regions.yaml";
};

TEST_P(CertCommands, GoFromObstaclesToVerdicts) {
  const std::string wall = folder.write("wall.obj", "v 0 -9 -9\nv 0 9 -9\nv 0 -9 9\nv 0 9 9\n");
  const Process::Result grown =
      certs({"grow", wall, "--count", "9", "--bounds", "-1,-1,-1,1,1,1", "-o", regions, "--json"});
  ASSERT_EQ(grown.status, 0) << grown.errors;
  EXPECT_EQ(json::parse(grown.output)["seeds"].size(), 9);
  EXPECT_EQ(read_regions(regions).size(), 9);

  const std::string points = folder.write("p.csv", "0,0,0\n-0.5,0.75,0\n0.75,0,0\n");
  const Process::Result seeded = certs({"grow", wall, "--seeds", points, "--bounds=-1,-1,-1,1,1,1", "-o", regions});
  EXPECT_TRUE(seeded.errors.contains("the first is seed 0")) << seeded.errors;
  EXPECT_EQ(certs({"locate", regions, points}).output, "region,margin\n-1,0\n0,0.25\n1,0.25\n");

  const std::string body = folder.write("rod.obj", "v -0.25 0 0\nv 0.25 0 0\n");
  const std::string motions =
      folder.write("m.csv", "0.5,0,0,0,0,0,1,0.5,0.5,0,0,0,1,1\n0.5,0,0,0,0,0,1,-0.5,0,0,0,0,0,1\n"
                            "0.5,0,0,0,0,0,0,0.5,0,0,0,0,0,1\n");
  const Process::Result checked = certs({"check", regions, motions, "--body", body, "--search", "index"});
  EXPECT_TRUE(checked.output.starts_with("certified,reach\n1,1\n0,0.2499") && checked.output.ends_with("\n0,0\n"))
      << checked.output;
  EXPECT_TRUE(checked.errors.contains("motion 2"));
  EXPECT_EQ(json::parse(certs({"check", regions, motions, "--body", body, "--json"}).output)["vertex"],
            json({-1, 0, -1}));
  EXPECT_EQ(certs({"cover", regions, folder.write("s.csv", "0.5,0,0,1,1,1")}).output, "certified,reach\n1,1\n");

  const std::string before = read_file(regions);
  expect_one_line(certs({"grow", folder.write("bad.obj", "v 1 2"), "--count", "1", "-o", regions}), 1, "line 1");
  expect_one_line(certs({"grow", regions, "--count", "1", "-o", regions}), 1, "is the input");
  expect_one_line(certs({"locate", regions, motions}), 1, "14 values where 3 are due");
  expect_one_line(certs({"grow", wall, "-o", regions}), 2, "--count");
  expect_one_line(certs({"check", regions, motions}), 2, "--body");
  EXPECT_EQ(read_file(regions), before);
}

TEST_P(CertCommands, GrowInAVolume) {
  const std::string volume =
      folder.write("v.nrrd", "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 3 1 1\nencoding: ascii\n\n0 5 9\n");
  const std::string points = folder.write("p.csv", "0,0,0\n1,0,0\n2,0,0\n");
  for (const auto& [options, free] : {std::pair{Words{}, json{0, -1, -1}},
                                      {Words{"--level", "6"}, json{0, 0, -1}},
                                      {Words{"--level", "6", "--inside", "below"}, json{-1, -1, 0}}}) {
    Words words{"grow", volume, "--count", "1", "-o", regions};
    words.append_range(options);
    ASSERT_EQ(certs(words).status, 0);
    EXPECT_EQ(json::parse(certs({"locate", regions, points, "--json"}).output)["region"], free);
  }
}

ON_EACH_DEVICE(CertCommands);

} // namespace
} // namespace cubrick::test
