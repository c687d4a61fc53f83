// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Plants faults in random models of every kind and type. The comparison has to
// catch each one that changes the result beyond rounding.

#include "Execution/Data/SeededData.h"
#include "Execution/Reference/Reference.h"
#include "Execution/Run.h"
#include "LoweringFixture.h"
#include "RandomModels.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::ascend;

using Random = std::mt19937_64;

/// Null if no op of `function` qualifies.
static Operation *pickOp(func::FuncOp function, Random &random,
                         function_ref<bool(Operation *)> qualifies) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (qualifies(op))
      ops.push_back(op);
  });
  return ops.empty() ? nullptr : ops[random() % ops.size()];
}

static bool swapOperator(func::FuncOp function, Random &random) {
  static const llvm::StringMap<StringRef> swaps = {
      {"arith.addf", "arith.subf"},
      {"arith.subf", "arith.addf"},
      {"arith.mulf", "arith.addf"},
      {"arith.divf", "arith.mulf"},
      {"arith.maximumf", "arith.minimumf"},
      {"arith.minimumf", "arith.maximumf"},
      {"arith.addi", "arith.subi"},
      {"arith.muli", "arith.addi"},
      {"arith.maxsi", "arith.maxui"},
      {"arith.xori", "arith.ori"},
      {"math.rsqrt", "math.sqrt"},
      {"math.tanh", "math.erf"},
      {"math.roundeven", "math.floor"}};
  Operation *op = pickOp(function, random, [](Operation *candidate) {
    return swaps.contains(candidate->getName().getStringRef());
  });
  if (!op)
    return false;
  IRRewriter rewriter(op);
  rewriter.replaceOp(
      op, rewriter.create(
              op->getLoc(),
              rewriter.getStringAttr(swaps.at(op->getName().getStringRef())),
              op->getOperands(), op->getResultTypes()));
  return true;
}

template <typename... Ops>
static bool dropOp(func::FuncOp function, Random &random) {
  Operation *op = pickOp(function, random, [](Operation *candidate) {
    return isa<Ops...>(candidate) &&
           !candidate->getParentOfType<linalg::LinalgOp>()
                .getNumReductionLoops();
  });
  if (op)
    IRRewriter(op).replaceOp(op, op->getOperand(0));
  return op;
}

static bool moveMaskByOne(func::FuncOp function, Random &random) {
  Operation *op = pickOp(function, random, llvm::IsaPred<arith::CmpIOp>);
  if (op)
    cast<arith::CmpIOp>(op).setPredicate(arith::CmpIPredicate::slt);
  return op;
}

/// Gives the last index of one dimension of an argument the values of the
/// index before it, or else zeros.
template <bool Repeats>
static bool spoilTail(func::FuncOp function, Random &random) {
  Value argument = function.getArgument(random() % function.getNumArguments());
  auto type = cast<RankedTensorType>(argument.getType());
  SmallVector<int64_t> sizes(type.getShape()), offsets(sizes.size(), 0),
      strides(sizes.size(), 1);
  auto dims = llvm::filter_to_vector(llvm::seq(type.getRank()),
                                     [&](int64_t d) { return sizes[d] > 1; });
  if (dims.empty())
    return false;
  int64_t dim = dims[random() % dims.size()];
  offsets[dim] = std::exchange(sizes[dim], 1) - 2;

  SetVector<Operation *> users(llvm::from_range, argument.getUsers());
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  auto indices = [&](ArrayRef<int64_t> numbers) {
    return getAsIndexOpFoldResult(builder.getContext(), numbers);
  };
  Value tail;
  if (Repeats)
    tail = tensor::ExtractSliceOp::create(builder, argument, indices(offsets),
                                          indices(sizes), indices(strides));
  else
    tail = arith::ConstantOp::create(builder,
                                     builder.getZeroAttr(type.clone(sizes)));
  ++offsets[dim];
  Value spoiled =
      tensor::InsertSliceOp::create(builder, tail, argument, indices(offsets),
                                    indices(sizes), indices(strides));
  for (Operation *user : users)
    user->replaceUsesOfWith(argument, spoiled);
  return true;
}

static const std::pair<StringRef, bool (*)(func::FuncOp, Random &)> kFaults[] =
    {{"an operator swapped", swapOperator},
     {"a clamp dropped",
      dropOp<arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp>},
     {"a scale dropped", dropOp<arith::MulFOp, arith::DivFOp, arith::MulIOp>},
     {"a mask off by one", moveMaskByOne},
     {"a bound off by one", spoilTail<true>},
     {"a tail skipped", spoilTail<false>}};

static func::FuncOp getFunction(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

/// The results in f64, without the tolerances that are under test.
static SmallVector<Expectation, 1> evaluate(ModuleOp module,
                                            ArrayRef<Array> arguments) {
  func::FuncOp function = getFunction(module);
  ValueRange results = function.front().getTerminator()->getOperands();
  auto shapes = llvm::map_to_vector(results.getTypes(), [](Type type) {
    return cast<ShapedType>(type).getShape();
  });
  return Reference::compile(function, results, shapes, {})
      ->run(arguments)
      ->results;
}

/// Whether an element differs by more than `share` of its size and the typical
/// one, or an integer by more than a rounding.
static bool differ(const Expectation &right, const Expectation &wrong,
                   double share) {
  double squares = 0;
  for (int64_t index = 0; index < right.values.size(); ++index)
    squares += std::pow(right.values.get(index), 2);
  double rms = std::sqrt(squares / right.values.size());
  return llvm::any_of(llvm::seq(right.values.size()), [&](int64_t index) {
    double value = right.values.get(index);
    // Without its clamp a conversion is undefined, and the chip's saturates.
    return !std::isnan(wrong.variances.get(index)) &&
           std::abs(wrong.values.get(index) - value) >
               (isa<FloatType>(right.type) ? share * (std::abs(value) + rms)
                                           : 1);
  });
}

/// On the plain data, and on data that is large enough for any clamp.
static bool changesResult(ModuleOp right, ModuleOp wrong, uint64_t seed,
                          Type type) {
  // Sixteen steps of a narrow type. A sum in f32 has many more roundings.
  double share = type.isF32() ? 1e-4 : type.isF16() ? 0x1p-6 : 0x1p-3;
  return llvm::any_of(std::array{1.0, 8.0}, [&](double scale) {
    SeededData data(right, seed);
    data.style.scale = scale;
    auto arguments =
        llvm::map_to_vector<1>(getFunction(right).getArguments(), [&](Value v) {
          return llvm::cantFail(data.generate(v));
        });
    return llvm::any_of(
        llvm::zip_equal(evaluate(right, arguments), evaluate(wrong, arguments)),
        [&](auto pair) {
          return differ(std::get<0>(pair), std::get<1>(pair), share);
        });
  });
}

namespace {
class ValueMutation : public LoweringFixture {
protected:
  /// Goes on until enough faults are caught in each of the generator's types.
  void check(Model (RandomModel::*generate)(), int64_t numTypes) {
    constexpr int enough = 4;
    DenseMap<Type, int> caught;
    for (uint64_t seed : getPropertySeeds(/*factor=*/4)) {
      std::string text = (RandomModel(seed).*generate)().text;
      OwningOpRef<ModuleOp> right = parse(text);
      Type type = getElementTypeOrSelf(getFunction(*right).getArgument(0));
      SCOPED_TRACE(llvm::formatv("seed {0}\n{1}", seed, text).str());
      if (caught[type] < enough)
        caught[type] += plantFaults(*right, seed, type);
    }
    EXPECT_EQ(llvm::count_if(caught.values(),
                             [](int count) { return count >= enough; }),
              numTypes);
  }

private:
  /// Gives the number that were caught.
  int plantFaults(ModuleOp right, uint64_t seed, Type type) {
    int caught = 0;
    Chip chip = llvm::cantFail(Chip::load("910B1"));
    RunOptions options{.seed = seed, .compare = true, .reference = right};
    llvm::cantFail(options.lowering.parse({.tiling = "vendor"}));
    Random random(seed);
    for (auto [name, plant] : kFaults) {
      OwningOpRef<ModuleOp> wrong = right.clone();
      if (!plant(getFunction(*wrong), random))
        continue;
      messages.clear();
      llvm::raw_string_ostream os(messages);
      std::ignore = runModule(*wrong, chip, options, os);
      if (StringRef(messages).ends_with("MISMATCH\n"))
        ++caught;
      else
        EXPECT_FALSE(changesResult(right, *wrong, seed, type))
            << name.str() << ": " << messages << debugString(*wrong);
    }
    return caught;
  }
};
} // namespace

TEST_F(ValueMutation, Matmul) { check(&RandomModel::matmul, 4); }
TEST_F(ValueMutation, MatmulWithEpilogue) {
  check(&RandomModel::matmulWithEpilogue, 3);
}
TEST_F(ValueMutation, QuantizedMatmul) {
  check(&RandomModel::quantizedMatmul, 1);
}
TEST_F(ValueMutation, Elementwise) { check(&RandomModel::elementwise, 5); }
TEST_F(ValueMutation, Reduction) { check(&RandomModel::reduction, 3); }
TEST_F(ValueMutation, Normalization) { check(&RandomModel::normalization, 2); }
TEST_F(ValueMutation, Movement) { check(&RandomModel::movement, 4); }
TEST_F(ValueMutation, Convolution) { check(&RandomModel::convolution, 4); }
TEST_F(ValueMutation, PoolingAndDepthwise) { check(&RandomModel::windows, 3); }
TEST_F(ValueMutation, Attention) { check(&RandomModel::attention, 3); }
