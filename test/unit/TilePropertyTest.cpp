// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Random sequential tile programs compute the same after the shared passes, and
// then have no race.

#include "Execution/Executor/Executor.h"
#include "LoweringFixture.h"
#include "ascend/Passes/Estimate.h"
#include <random>

using namespace mlir;
using namespace mlir::ascend;
using llvm::formatv;

namespace {
/// Each core has its own rows of %x and %y, and reads back what it writes.
/// Buffers are filled where they are declared, and then live on into inner
/// loops and branches.
class RandomKernel {
public:
  explicit RandomKernel(uint64_t seed) : random(seed), isCube(seed % 3 == 0) {}
  std::string write();

private:
  static constexpr int kCores = 3, kTilesPerCore = 5, kSide = 32;

  struct Scope {
    std::vector<std::string> indices = {"%core"};
    /// By the name of their type.
    std::map<std::string, std::vector<std::string>> buffers;
  };

  int below(size_t limit) { return static_cast<int>(random() % limit); }
  std::string pick(ArrayRef<std::string> names) {
    return names[below(names.size())];
  }
  std::string define(const std::string &op);
  std::string constant(int value) {
    return define(formatv("arith.constant {0} : index", value));
  }
  std::string tileOf(StringRef array, const Scope &scope);
  /// An old buffer, or one that is declared now.
  std::string getTarget(const std::string &type, Scope &scope);
  /// A buffer that has been filled.
  std::string getSource(const std::string &type, Scope &scope);
  void fill(const std::string &type, Scope &scope);
  void writeBlock(Scope scope, int depth);

  std::mt19937_64 random;
  bool isCube;
  std::string code;
  int values = 0;
};
} // namespace

std::string RandomKernel::define(const std::string &op) {
  code += formatv("%v{0} = {1}\n", values, op);
  return formatv("%v{0}", values++);
}

std::string RandomKernel::tileOf(StringRef array, const Scope &scope) {
  std::string index = pick(scope.indices);
  std::string row =
      define(formatv("affine.apply affine_map<(c, i) -> ((c * {0} + (i + {1}) "
                     "mod {0}) * {2})>(%core, {3})",
                     kTilesPerCore, below(kTilesPerCore), kSide, index));
  return define(
      formatv("memref.subview {0}[{1}, 0] [{2}, {2}] [1, 1] : !array to !gm",
              array, row, kSide));
}

std::string RandomKernel::getTarget(const std::string &type, Scope &scope) {
  std::vector<std::string> &own = scope.buffers[type];
  if (own.size() > 2 || (!own.empty() && below(2)))
    return pick(own);
  return own.emplace_back(define("ascend.alloc : " + type));
}

std::string RandomKernel::getSource(const std::string &type, Scope &scope) {
  if (scope.buffers[type].empty() || below(3) == 0)
    fill(type, scope);
  return pick(scope.buffers[type]);
}

void RandomKernel::fill(const std::string &type, Scope &scope) {
  if (type == "!l0c") {
    std::string a = getSource("!l0a", scope), b = getSource("!l0b", scope);
    size_t before = scope.buffers[type].size();
    std::string sum = getTarget(type, scope);
    bool starts = scope.buffers[type].size() > before || below(2);
    code += formatv(
        "ascend.mmad {0}, {1} into {2} init(%{3}) : !l0a, !l0b into !l0c\n", a,
        b, sum, starts);
  } else if (type == "!l0a" || type == "!l0b") {
    std::string source = getSource("!l1", scope),
                target = getTarget(type, scope);
    code +=
        formatv("ascend.copy {0} to {1} : !l1 to {2}\n", source, target, type);
  } else if (type == "!ub" && below(2)) {
    std::string a = getSource(type, scope), b = getSource(type, scope),
                target = getTarget(type, scope);
    code += formatv("ascend.{0} {1}, {2} into {3} : !ub\n",
                    pick({"vadd", "vsub", "vmax"}), a, b, target);
  } else {
    std::string source = tileOf(below(3) ? "%x" : "%y", scope),
                target = getTarget(type, scope);
    code += formatv("ascend.copy {0} to {1} {2} : !gm to {3}\n", source, target,
                    isCube ? "nd2nz" : "", type);
  }
}

void RandomKernel::writeBlock(Scope scope, int depth) {
  std::string result = isCube ? "!l0c" : "!ub";
  for (int left = 1 + below(3); left > 0; --left) {
    int kind = below(depth < 3 ? 5 : 2);
    if (kind == 0) {
      fill(result, scope);
    } else if (kind == 1) {
      std::string source = getSource(result, scope),
                  target = tileOf("%y", scope);
      code += formatv("ascend.{0} {1} to {2} : {3} to !gm\n",
                      isCube ? "fixpipe" : "copy", source, target, result);
    } else if (kind == 2) {
      std::string index = pick(scope.indices), bound = constant(below(4));
      std::string test =
          define(formatv("arith.cmpi {0}, {1}, {2} : index",
                         pick({"eq", "ne", "slt"}), index, bound));
      code += "scf.if " + test + " {\n";
      writeBlock(scope, depth + 1);
      code += "} else {\n";
      if (below(2))
        writeBlock(scope, depth + 1);
      code += "}\n";
    } else {
      std::string end =
          below(4) ? constant(below(depth ? 6 : 40)) : pick(scope.indices);
      Scope inner = scope;
      code +=
          formatv("scf.for {0} = %c0 to {1} step %c1 {{\n",
                  inner.indices.emplace_back(formatv("%i{0}", values++)), end);
      writeBlock(inner, depth + 1);
      code += "}\n";
    }
  }
}

std::string RandomKernel::write() {
  code = formatv("!array = memref<{0}x{1}xf16>\n!gm = memref<{1}x{1}xf16, "
                 "strided<[{1}, 1], offset: ?>>\n",
                 kCores * kTilesPerCore * kSide, kSide);
  for (StringRef space : {"ub", "l1", "l0a", "l0b", "l0c"})
    code += formatv("!{0} = memref<{1}x{1}x{2}, #ascend.mem<{0}>>\n", space,
                    kSide, space == "l0c" ? "f32" : "f16");
  code += formatv("func.func @kernel(%x: !array, %y: !array) {{\nascend.launch "
                  "\"random\" {{\nascend.{0} %core in {1} {{\n",
                  isCube ? "cube" : "vector", kCores);
  code += "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"
          "%true = arith.constant true\n%false = arith.constant false\n";
  writeBlock({}, 0);
  writeBlock({}, 0);
  return code + "}\n}\nreturn\n}\n";
}

namespace {
class TileProperty : public LoweringFixture {
protected:
  /// The bytes of the arguments that it writes.
  std::vector<std::vector<char>> run(ModuleOp module, const Chip &chip,
                                     bool verify) {
    auto function = *module.getOps<func::FuncOp>().begin();
    Array data =
        llvm::cantFail(Array::create(function.getArgumentTypes().front()));
    std::mt19937_64 random(1);
    for (int64_t index = 0; index < data.size(); ++index)
      data.set(index, static_cast<double>(random() % 255) / 1024 - 0.125);
    FailureOr<SmallVector<Array, 1>> outputs =
        execute(function, chip, {data, data}, {.verify = verify});
    EXPECT_TRUE(succeeded(outputs)) << messages;
    std::vector<std::vector<char>> bytes;
    for (const Array &output : outputs.value_or(SmallVector<Array, 1>()))
      bytes.push_back(output.bytes);
    return bytes;
  }
};
} // namespace

TEST_F(TileProperty, SharedPassesKeepTheResult) {
  int writers = 0;
  for (uint64_t seed : getPropertySeeds(/*factor=*/4)) {
    std::string text = RandomKernel(seed).write();
    Chip chip = llvm::cantFail(Chip::load(seed % 2 ? "910B1" : "950PR"));
    SCOPED_TRACE(formatv("seed {0} on {1}\n{2}", seed, chip.name, text).str());
    messages.clear();
    OwningOpRef<ModuleOp> module = parse(text);
    ASSERT_TRUE(module) << messages;
    std::vector<std::vector<char>> sequential =
        run(*module, chip, /*verify=*/false);
    writers += !sequential.empty();

    PassManager passes(&context);
    passes.addPass(createAscendMultiBufferPass(
        {chip.name, static_cast<unsigned>(1 + seed / 2 % 3)}));
    passes.addPass(createAscendPlanMemoryPass({chip.name}));
    passes.addPass(createAscendInsertSyncPass({chip.name}));
    ASSERT_TRUE(succeeded(passes.run(*module))) << messages;
    ASSERT_TRUE(run(*module, chip, /*verify=*/true) == sequential);

    // Folding changes the order in which a task's accesses meet L2, which
    // matters only if that is cold.
    LoweringOptions warm{.search = {.warm = true}};
    FailureOr<Estimate> folded = estimateLatency(*module, chip, warm),
                        exact = estimateLatency(*module, chip, warm,
                                                /*exact=*/true);
    ASSERT_TRUE(succeeded(folded) && succeeded(exact)) << messages;
    const report::Function &function = folded->report.functions.front();
    EXPECT_LE(function.getRooflineUs(), function.getPipelineUs());
    EXPECT_NEAR(function.getPipelineUs(),
                exact->report.functions.front().getPipelineUs(),
                0.05 * function.getPipelineUs());
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_GT(writers, 0);
}
