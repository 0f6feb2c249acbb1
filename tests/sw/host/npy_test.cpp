#include "sw/host/npy.h"

#include <fmt/core.h>

#include <random>

#include "tests/support/input_error.h"
#include "tests/sw/host/fixtures.h"

namespace meshvp::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string npy_file(const std::string& header, const std::string& data = {}) {
  return std::string{"\x93NUMPY\1"} + '\0' + static_cast<char>(header.size()) + static_cast<char>(header.size() >> 8) +
         header + data;
}

std::string npy_file_of(const std::string& type, const std::string& shape, const std::string& data = {}) {
  return npy_file(fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}\n", type, shape), data);
}

std::string decode_error(const std::string& file) {
  return input_error([&] { host::decode_npy(file, "a.npy"); });
}

TEST(Npy, ReadsAMatrixHoweverNumPySavedIt) {
  const TemporaryFolder folder;
  const Outcome saved = run_numpy(R"(
a = np.arange(6).reshape(2, 3) + 0.1
for kind in ('<f4', '>f4', '<f8', '>f8'):
    for order in 'CF':
        for version in (1, 2, 3):
            with open(f'{kind}{order}{version}', 'wb') as file:
                np.lib.format.write_array(file, a.astype(kind, order=order), (version, 0)))",
                                  folder);
  ASSERT_EQ(saved.status, 0) << saved;
  ASSERT_EQ(folder.names().size(), 24U);
  for (const std::string& name : folder.names()) {
    const host::Matrix matrix = host::read_matrix(folder / name);
    EXPECT_EQ(matrix.rows, 2U) << name;
    EXPECT_THAT(matrix.values, ElementsAre(0.1F, 1.1F, 2.1F, 3.1F, 4.1F, 5.1F)) << name;
  }
}

TEST(Npy, GivesAnyArrayRowMajorAndLittleEndianAndNumPyReadsItBack) {
  const TemporaryFolder folder;
  const std::string arrays = R"(
record = np.zeros(4, [('a', '>i2'), (('title', 'b'), '>f4', (2, 2)), ('\u4e2d', [('x', 'u1'), ('y', '>u8')], (3,))])
record.view('u1')[:] = np.arange(record.nbytes) % 100
padded = np.zeros(3, np.dtype([('a', 'u1'), ('b', '>u4')], align=True))
padded['b'] = [1, 2, 3]
arrays = [np.asfortranarray(np.arange(24, dtype='>i2').reshape(2, 3, 4)), np.array([1 + 2j], '>c8'), record, padded,
          np.array([True, False]), np.array(['ab', 'c'], '>U2'), np.array([b'xyz']), np.array(2.5, '>f2'),
          np.array([7], '>M8[ns]'), np.zeros((0, 5), '>f8', order='F')]
)";
  const Outcome saved = run_numpy(arrays + "for i, a in enumerate(arrays): np.save(f'{i}', a)", folder);
  ASSERT_EQ(saved.status, 0) << saved;
  for (const std::string& name : folder.names()) {
    folder.write(name, host::encode_npy(host::decode_npy(folder.read(name), name)));
  }
  const Outcome compared = run_numpy(arrays + R"(
for i, a in enumerate(arrays):
    b = np.load(f'{i}.npy')
    assert b.dtype == a.dtype.newbyteorder('<') and b.flags.c_contiguous and np.array_equal(a, b), i)",
                                     folder);
  EXPECT_EQ(compared.status, 0) << compared;
}

TEST(Npy, NumPyLoadsTheMatrixThatWeWrite) {
  const TemporaryFolder folder;
  host::write_matrix(folder / "c.npy", {2, 1, {1.5F, -2}});
  EXPECT_EQ(run_numpy("c = np.load('c.npy'); print(c.dtype, c.tolist())", folder).out, "float32 [[1.5], [-2.0]]\n");
  EXPECT_EQ(folder.read("c.npy").size() % 64, 8U);
}

TEST(Npy, TakesHeadersFromOtherWriters) {
  const std::string file = npy_file(R"({"shape":(2L,),"fortran_order":False,"descr":"|u1"})", "ab");
  EXPECT_EQ(host::decode_npy(file, "a.npy").data, "ab");
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string file = npy_file_of("'<f4'", "(2, 2)", std::string(16, 'x'));
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(decode_error(file.substr(0, size)), StartsWith("a.npy: it is ")) << size;
  }
  EXPECT_EQ(decode_error(file.substr(0, file.size() - 1)),
            "a.npy: it is cut short: its data needs 16 bytes, and 15 are left");
}

TEST(Npy, NamesWhatIsWrongWithAHeader) {
  EXPECT_THAT(decode_error("PK\3\4"), HasSubstr(".npz"));
  EXPECT_THAT(decode_error("\x93NUMPY\4\1"), HasSubstr("version is 4.1"));
  EXPECT_THAT(decode_error(npy_file_of("'|O'", "(1,)")), HasSubstr("Python objects"));
  EXPECT_THAT(decode_error(npy_file_of("'<q4'", "(1,)")), HasSubstr("'<q4' is not one of NumPy's"));
  EXPECT_THAT(decode_error(npy_file_of("'<f99999999999999999999'", "(1,)")), HasSubstr("not one of NumPy's"));
  EXPECT_THAT(decode_error(npy_file_of("'<f4'", "(-1, 2)")), HasSubstr("expected a dimension"));
  EXPECT_THAT(decode_error(npy_file_of("'<f4'", "(4294967296, 4294967296)")), HasSubstr("too large"));
  EXPECT_THAT(decode_error(npy_file("{'descr': '<f4', 'shape': ()}")), HasSubstr("no 'fortran_order'"));
  EXPECT_THAT(decode_error(npy_file("{'shape': (), 'shape': ()}")), HasSubstr("'shape' twice"));
  std::string nested;
  for (int depth = 0; depth < 5000; ++depth) nested += "[('a', ";
  EXPECT_THAT(decode_error(npy_file_of(nested, "()")), HasSubstr("nested too deeply"));
}

TEST(Npy, AMatrixIsTwoDimensionsOfFloats) {
  const TemporaryFolder folder;
  const auto error = [&](const std::string& type, const std::string& shape) {
    return input_error([&] { host::read_matrix(folder.write("a.npy", npy_file_of(type, shape, std::string(8, 0)))); });
  };
  EXPECT_THAT(error("'<i8'", "(1, 1)"), HasSubstr("a.npy: its type is '<i8', and a matrix must be float32 or float64"));
  EXPECT_THAT(error("'<f4'", "(2,)"), HasSubstr("a.npy: its shape is (2,), and a matrix has two dimensions"));
}

TEST(Npy, ADamagedHeaderGivesAnErrorOrNoMoreThanTheFileHolds) {
  const std::string sound =
      npy_file("{'descr': [('a', '>i2', (3,)), ('b', [('c', '>U1')], (2,))], 'fortran_order': True, 'shape': (2, 3), }",
               std::string(84, 'x'));
  const std::string_view marks = "()[]{},:'\"\\ 0199<>UO";
  std::mt19937 random{1};
  for (int trial = 0; trial < 5000; ++trial) {
    std::string file = sound;
    for (int change = 0; change <= trial % 3; ++change) file[random() % 112] = marks[random() % marks.size()];
    std::size_t size = 0;
    input_error([&] { size = host::decode_npy(file, "a.npy").data.size(); });
    EXPECT_LT(size, file.size());
  }
}

}  // namespace
}  // namespace meshvp::test
