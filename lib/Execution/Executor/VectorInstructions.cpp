// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the Vector unit's instructions compute. Floats are computed as doubles
// and rounded once, which for one operation gives the correctly rounded result.

#include "Execution/Data/Elements.h"
#include "Instructions.h"
#include "Sim/Program/Walker.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ascend {

using RealFunction = double (*)(double, double);
using IntegerFunction = int64_t (*)(int64_t, int64_t);

template <sim::Opcode Opcode>
static int64_t compute(int64_t a, int64_t b) {
  return sim::evaluate(Opcode, a, b);
}
static double maximum(double a, double b) {
  return std::isnan(a) || a > b ? a : b;
}
static double minimum(double a, double b) {
  return std::isnan(a) || a < b ? a : b;
}

static RealFunction getRealFunction(Operation *op) {
  return TypeSwitch<Operation *, RealFunction>(op)
      .Case([](VAddOp) { return +[](double a, double b) { return a + b; }; })
      .Case([](VSubOp) { return +[](double a, double b) { return a - b; }; })
      .Case([](VMulOp) { return +[](double a, double b) { return a * b; }; })
      .Case([](VDivOp) { return +[](double a, double b) { return a / b; }; })
      .Case([](VMaxOp) { return maximum; })
      .Case([](VMinOp) { return minimum; })
      .Case(
          [](VAbsOp) { return +[](double a, double) { return std::abs(a); }; })
      .Case(
          [](VExpOp) { return +[](double a, double) { return std::exp(a); }; })
      .Case([](VLnOp) { return +[](double a, double) { return std::log(a); }; })
      .Case([](VSqrtOp) {
        return +[](double a, double) { return std::sqrt(a); };
      })
      .Case([](VRsqrtOp) {
        return +[](double a, double) { return 1 / std::sqrt(a); };
      })
      .Case([](VRecOp) { return +[](double a, double) { return 1 / a; }; });
}

static IntegerFunction getIntegerFunction(Operation *op) {
  using enum sim::Opcode;
  return TypeSwitch<Operation *, IntegerFunction>(op)
      .Case([](VAddOp) { return compute<Add>; })
      .Case([](VSubOp) { return compute<Sub>; })
      .Case([](VMulOp) { return compute<Mul>; })
      .Case([](VMaxOp) { return compute<Max>; })
      .Case([](VMinOp) { return compute<Min>; })
      .Case([](VAndOp) { return compute<And>; })
      .Case([](VOrOp) { return compute<Or>; })
      .Case([](VXorOp) { return compute<Xor>; })
      .Case([](VNotOp) { return +[](int64_t a, int64_t) { return ~a; }; })
      .Case([](VDivOp) {
        return +[](int64_t a, int64_t b) {
          return b == 0 ? 0 : b == -1 ? compute<Sub>(0, a) : a / b;
        };
      })
      .Case([](VAbsOp) {
        return +[](int64_t a, int64_t) {
          return a < 0 ? compute<Sub>(0, a) : a;
        };
      })
      .Case([](VShlOp) {
        return +[](int64_t a, int64_t b) {
          return static_cast<int64_t>(static_cast<uint64_t>(a) << (b & 63));
        };
      })
      .Case([](VShrOp) {
        return +[](int64_t a, int64_t b) { return a >> (b & 63); };
      })
      .Case([](VShrUOp) {
        return +[](int64_t a, int64_t b) {
          return static_cast<int64_t>(static_cast<uint64_t>(a) >> (b & 63));
        };
      });
}

/// Calls `write(index, lhs, rhs)` for each element. A unary op gets its source
/// twice.
template <typename Write>
static Tile mapPairs(Operation *op, const Operands &operands, Write write) {
  Tile lhs = operands.get(0).broadcastTo(operands.shape),
       rhs = operands.get(op->getNumOperands() - 2).broadcastTo(operands.shape);
  Tile result(operands.shape, operands.element);
  for (int64_t index = 0; index < result.size(); ++index) {
    write(result.at(index), lhs.at(index), rhs.at(index));
    result.poison[index] = std::max(lhs.poison[index], rhs.poison[index]);
  }
  return result;
}

static Tile runArithmetic(Operation *op, const Operands &operands) {
  ElementKind kind = operands.element;
  if (op->hasAttr("approximate"))
    return mapPairs(op, operands,
                    [kind, function = getRealFunction(op)](
                        char *result, const char *a, const char *) {
                      storeReal(kind, result,
                                keepTenBits(static_cast<float>(
                                                function(loadReal(kind, a), 0)),
                                            /*rounds=*/false));
                    });
  if (isFloat(kind))
    return mapPairs(op, operands,
                    [kind, function = getRealFunction(op)](
                        char *result, const char *a, const char *b) {
                      storeReal(kind, result,
                                function(loadReal(kind, a), loadReal(kind, b)));
                    });
  auto mask = static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(
      isa<VShrUOp>(op) ? 8 * getByteSize(kind) : 64));
  return mapPairs(op, operands,
                  [=, function = getIntegerFunction(op)](
                      char *result, const char *a, const char *b) {
                    storeInteger(kind, result,
                                 function(loadInteger(kind, a) & mask,
                                          loadInteger(kind, b)));
                  });
}

static Tile runFma(VFmaOp op, const Operands &operands) {
  ElementKind kind = operands.element;
  const Tile &sums = operands.get(op.getTargetMutable());
  int64_t next = 0;
  Tile result =
      mapPairs(op, operands, [&](char *sum, const char *a, const char *b) {
        storeReal(kind, sum,
                  std::fma(loadReal(kind, a), loadReal(kind, b),
                           loadReal(kind, sums.at(next++))));
      });
  for (auto [poison, earlier] : llvm::zip_equal(result.poison, sums.poison))
    poison = std::max(poison, earlier);
  return result;
}

static Tile runCompare(VCmpOp op, const Operands &operands) {
  ElementKind kind = operands.get(0).element;
  auto holds = [predicate = static_cast<unsigned>(op.getPredicate())](auto a,
                                                                      auto b) {
    return std::array{a == b, a != b, a<b, a <= b, a> b, a >= b}[predicate];
  };
  return mapPairs(
      op, operands, [&](char *result, const char *a, const char *b) {
        *result = static_cast<char>(
            isFloat(kind) ? holds(loadReal(kind, a), loadReal(kind, b))
                          : holds(loadInteger(kind, a), loadInteger(kind, b)));
      });
}

static Tile runCast(VCastOp op, const Operands &operands) {
  ElementKind from = operands.get(0).element, to = operands.element;
  std::optional<Rounding> rounding =
      op.getRounding() || isFloat(to) ? op.getRounding() : Rounding::Trunc;
  return mapPairs(
      op, operands, [&](char *result, const char *source, const char *) {
        if (!isFloat(from) && !isFloat(to))
          return storeInteger(to, result, loadInteger(from, source));
        double value = loadReal(from, source);
        if (rounding)
          value =
              std::array{std::nearbyint(value), std::round(value),
                         std::floor(value), std::ceil(value),
                         std::trunc(value)}[static_cast<unsigned>(*rounding)];
        storeReal(to, result, value);
      });
}

static Tile runSelect(const Operands &operands) {
  Tile mask = operands.get(0).broadcastTo(operands.shape),
       onTrue = operands.get(1).broadcastTo(operands.shape);
  Tile result = operands.get(2).broadcastTo(operands.shape);
  for (int64_t index = 0; index < result.size(); ++index) {
    if (loadInteger(mask.element, mask.at(index)))
      result.copyElement(index, onTrue, index);
    result.poison[index] = std::max(result.poison[index], mask.poison[index]);
  }
  return result;
}

static Tile runIota(VIotaOp op, const Operands &operands) {
  Tile result(operands.shape, operands.element);
  SmallVector<int64_t> steps(operands.shape.size());
  steps[op.getDimension()] = 1;
  int64_t start = operands.getInteger(op.getStartMutable());
  for (auto [index, count] :
       llvm::enumerate(getPositions(operands.shape, steps)))
    storeInteger(result.element, result.at(static_cast<int64_t>(index)),
                 compute<sim::Opcode::Add>(start, count));
  return result;
}

/// The unit sums as a tree, whose error is far nearer to none than to a running
/// sum's.
static Tile runReduce(VReduceOp op, const Operands &operands) {
  const Tile &source = operands.get(0);
  Tile result(operands.shape, operands.element);
  SmallVector<int64_t> strides = computeStrides(operands.shape);
  for (auto [stride, size] : llvm::zip_equal(strides, operands.shape))
    stride = size == 1 ? 0 : stride;
  auto reduce = [&](auto load, auto store, auto combine) {
    std::vector<std::optional<decltype(load(result.element, nullptr))>> totals(
        result.size());
    for (auto [index, target] :
         llvm::enumerate(getPositions(source.shape, strides))) {
      auto term = load(source.element, source.at(static_cast<int64_t>(index)));
      auto &total = totals[target];
      total = total ? combine(*total, term) : term;
      result.poison[target] =
          std::max(result.poison[target], source.poison[index]);
    }
    for (auto [index, total] : llvm::enumerate(totals))
      store(result.element, result.at(static_cast<int64_t>(index)),
            total.value_or(0));
  };
  using enum sim::Opcode;
  auto kind = static_cast<unsigned>(op.getKind());
  if (isFloat(result.element))
    reduce(loadReal, storeReal,
           std::array<RealFunction, 3>{[](double a, double b) { return a + b; },
                                       maximum, minimum}[kind]);
  else
    reduce(loadInteger, storeInteger,
           std::array{compute<Add>, compute<Max>, compute<Min>}[kind]);
  return result;
}

Tile runVectorOp(Operation *op, const Operands &operands) {
  return TypeSwitch<Operation *, Tile>(op)
      .Case<VCopyOp, VDupOp>(
          [&](auto) { return operands.get(0).broadcastTo(operands.shape); })
      .Case([&](VTransposeOp transpose) {
        const Tile &source = operands.get(0);
        return source.rearrange(operands.shape,
                                applyPermutation(computeStrides(source.shape),
                                                 transpose.getPermutation()));
      })
      .Case([&](VBitcastOp) {
        Tile result = operands.get(0).broadcastTo(operands.shape);
        result.element = operands.element;
        return result;
      })
      .Case([&](VFmaOp fma) { return runFma(fma, operands); })
      .Case([&](VCmpOp compare) { return runCompare(compare, operands); })
      .Case([&](VCastOp cast) { return runCast(cast, operands); })
      .Case([&](VSelectOp) { return runSelect(operands); })
      .Case([&](VIotaOp iota) { return runIota(iota, operands); })
      .Case([&](VReduceOp reduce) { return runReduce(reduce, operands); })
      .Default([&](Operation *) { return runArithmetic(op, operands); });
}

} // namespace mlir::ascend
