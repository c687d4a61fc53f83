// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Rewrites complex values as their real and imaginary parts.

#include "Conversion/Common/LoweringStep.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Import.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::ascend {

static bool isComplex(Type type) {
  return isa<ComplexType>(getElementTypeOrSelf(type));
}

static bool touchesComplex(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isComplex) ||
         llvm::any_of(op->getResultTypes(), isComplex);
}

static Type getPartType(Type type) {
  Type part = cast<ComplexType>(getElementTypeOrSelf(type)).getElementType();
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(part) : part;
}

/// Leaves `complex.create`, `re`, `im` and `constant`.
static void expandArithmetic(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  populateComplexToStandardConversionPatterns(
      patterns, complex::ComplexRangeFlags::basic);
  ConversionTarget target(*context);
  target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
  target.addLegalOp<complex::CreateOp, complex::ReOp, complex::ImOp,
                    complex::ConstantOp>();
  (void)applyPartialConversion(function, target, std::move(patterns));
}

/// Whether `op` can be done on each part by itself, or is taken apart here.
static bool canSplit(Operation *op) {
  auto isStatic = [](Type type) {
    return !isa<ShapedType>(type) || (isa<RankedTensorType>(type) &&
                                      cast<ShapedType>(type).hasStaticShape());
  };
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseElementsAttr>(constant.getValue());
  if (isa<func::ReturnOp>(op))
    return llvm::all_of(op->getOperandTypes(), [&](Type type) {
      return !isComplex(type) || (isa<TensorType>(type) && isStatic(type));
    });
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return structured.hasPureTensorSemantics();
  if (isa<tensor::YieldOp>(op))
    return isa<tensor::PadOp>(op->getParentOp()) &&
           op->getOperand(0).getParentBlock() != op->getBlock();
  return isa<complex::CreateOp, complex::ReOp, complex::ImOp,
             complex::ConstantOp, arith::SelectOp, linalg::YieldOp, scf::ForOp,
             scf::IfOp, scf::YieldOp>(op) ||
         isa_and_nonnull<tensor::TensorDialect>(op->getDialect());
}

namespace {
/// Writes the function's body anew, with two values for each complex one.
class ComplexSplitter {
public:
  explicit ComplexSplitter(func::FuncOp function)
      : builder(&function.front().front()) {}

  void run(func::FuncOp function);

private:
  void bind(Value whole, Value real, Value imaginary) {
    parts[0].map(whole, real);
    parts[1].map(whole, imaginary);
  }
  void bind(ValueRange wholes, ValueRange values);
  SmallVector<Value> lookUp(ValueRange wholes) const;
  void splitArgument(BlockArgument whole, Block &entry);
  Value interleave(Value whole);
  void splitConstant(arith::ConstantOp constant);
  void splitLinalg(linalg::LinalgOp op);
  void splitBlock(Block &from, Block *to);
  void splitControlFlow(Operation *op);
  void split(Operation *op);

  TensorBuilder builder;
  /// Both give the same for a value that is not complex.
  std::array<IRMapping, 2> parts;
};
} // namespace

void ComplexSplitter::bind(ValueRange wholes, ValueRange values) {
  for (Value whole : wholes) {
    size_t last = isComplex(whole.getType());
    bind(whole, values[0], values[last]);
    values = values.drop_front(last + 1);
  }
}

SmallVector<Value> ComplexSplitter::lookUp(ValueRange wholes) const {
  SmallVector<Value> values;
  for (Value whole : wholes)
    for (const IRMapping &part :
         ArrayRef(parts).take_front(1 + isComplex(whole.getType())))
      values.push_back(part.lookup(whole));
  return values;
}

void ComplexSplitter::splitArgument(BlockArgument whole, Block &entry) {
  if (!isComplex(whole.getType()))
    return bind(whole,
                ValueRange(entry.addArgument(whole.getType(), whole.getLoc())));
  auto type = cast<RankedTensorType>(getPartType(whole.getType()));
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(2);
  Value pairs = entry.addArgument(type.clone(shape), whole.getLoc());
  AffineMap identity = builder.getMultiDimIdentityMap(type.getRank());
  for (auto [index, part] : llvm::enumerate(parts))
    part.map(whole, builder.copy(pairs,
                                 identity.insertResult(
                                     builder.getAffineConstantExpr(index),
                                     type.getRank()),
                                 type.getShape()));
}

Value ComplexSplitter::interleave(Value whole) {
  SmallVector<int64_t> shape(getShape(whole));
  size_t rank = shape.size();
  shape.push_back(2);
  AffineMap outer = builder.getMultiDimIdentityMap(rank + 1).dropResult(rank);
  SmallVector<Value> values = lookUp(whole);
  return builder.map(
      values, {outer, outer}, shape, getElementTypeOrSelf(values[0]),
      [&](ImplicitLocOpBuilder &inner, ValueRange pair) {
        Value place = linalg::IndexOp::create(inner, rank);
        Value isReal =
            arith::CmpIOp::create(inner, arith::CmpIPredicate::eq, place,
                                  arith::ConstantIndexOp::create(inner, 0));
        return arith::SelectOp::create(inner, isReal, pair[0], pair[1]);
      });
}

void ComplexSplitter::splitConstant(arith::ConstantOp constant) {
  auto elements = cast<DenseElementsAttr>(constant.getValue());
  for (auto [index, part] : llvm::enumerate(parts)) {
    SmallVector<Attribute> values;
    for (Attribute pair : elements.getValues<Attribute>()) {
      values.push_back(cast<ArrayAttr>(pair)[index]);
      if (elements.isSplat())
        break;
    }
    part.map(constant.getResult(),
             arith::ConstantOp::create(
                 builder, DenseElementsAttr::get(
                              cast<ShapedType>(getPartType(constant.getType())),
                              values)));
  }
}

void ComplexSplitter::splitBlock(Block &from, Block *to) {
  OpBuilder::InsertionGuard guard(builder);
  to->clear();
  builder.setInsertionPointToEnd(to);
  bind(from.getArguments(), to->getArguments());
  for (Operation &op : from.without_terminator())
    split(&op);
  Operation *yield = from.getTerminator();
  builder.insert(yield->clone())->setOperands(lookUp(yield->getOperands()));
}

void ComplexSplitter::splitLinalg(linalg::LinalgOp op) {
  SmallVector<AffineMap> maps;
  for (OpOperand &operand : op->getOpOperands())
    maps.append(1 + isComplex(operand.get().getType()),
                op.getMatchingIndexingMap(&operand));
  SmallVector<Value> inits = lookUp(op.getDpsInits());
  auto generic = linalg::GenericOp::create(
      builder, ValueRange(inits).getTypes(), lookUp(op.getDpsInputs()), inits,
      maps, op.getIteratorTypesArray(),
      [](OpBuilder &, Location, ValueRange) {});
  splitBlock(*op.getBlock(), generic.getBody());
  bind(op->getResults(), generic.getResults());
}

void ComplexSplitter::splitControlFlow(Operation *op) {
  Operation *copy = nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    SmallVector<Value> operands = lookUp(op->getOperands());
    copy = scf::ForOp::create(builder, operands[0], operands[1], operands[2],
                              ArrayRef(operands).drop_front(3), nullptr,
                              loop.getUnsignedCmp());
  } else {
    auto branch = cast<scf::IfOp>(op);
    SmallVector<Type> types;
    for (Type type : op->getResultTypes())
      isComplex(type) ? types.append(2, getPartType(type))
                      : types.push_back(type);
    copy = scf::IfOp::create(builder, types,
                             parts[0].lookup(branch.getCondition()),
                             branch.elseBlock() != nullptr);
  }
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), copy->getRegions()))
    if (!from.empty())
      splitBlock(from.front(), &to.front());
  bind(op->getResults(), copy->getResults());
}

void ComplexSplitter::split(Operation *op) {
  builder.setLoc(op->getLoc());
  bool holdsComplex = op->walk([](Operation *nested) {
                          return touchesComplex(nested)
                                     ? WalkResult::interrupt()
                                     : WalkResult::advance();
                        }).wasInterrupted();
  if (!holdsComplex)
    return bind(op->getResults(), builder.clone(*op, parts[0])->getResults());
  TypeSwitch<Operation *>(op)
      .Case([&](complex::CreateOp create) {
        bind(op->getResults(), lookUp(op->getOperands()));
      })
      .Case<complex::ReOp, complex::ImOp>([&](auto) {
        bind(op->getResults(),
             parts[isa<complex::ImOp>(op)].lookup(op->getOperand(0)));
      })
      .Case([&](complex::ConstantOp constant) {
        for (auto [part, value] : llvm::zip_equal(parts, constant.getValue()))
          part.map(constant.getResult(),
                   arith::ConstantOp::create(builder, cast<TypedAttr>(value)));
      })
      .Case([&](arith::ConstantOp constant) { splitConstant(constant); })
      .Case([&](linalg::LinalgOp structured) { splitLinalg(structured); })
      .Case<scf::ForOp, scf::IfOp>([&](auto) { splitControlFlow(op); })
      .Default([&](Operation *) {
        for (IRMapping &part : parts)
          for (Value result : builder.clone(*op, part)->getResults())
            if (isComplex(result.getType()))
              result.setType(getPartType(result.getType()));
      });
}

void ComplexSplitter::run(func::FuncOp function) {
  Block &old = function.front();
  Block *entry = builder.createBlock(&old);
  for (BlockArgument argument : old.getArguments())
    splitArgument(argument, *entry);
  for (Operation &op : old.without_terminator())
    split(&op);
  builder.setLoc(old.getTerminator()->getLoc());
  auto results = llvm::map_to_vector(
      old.getTerminator()->getOperands(), [&](Value result) {
        return isComplex(result.getType()) ? interleave(result)
                                           : parts[0].lookup(result);
      });
  func::ReturnOp::create(builder, results);
  function.setType(builder.getFunctionType(entry->getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  old.erase();
}

bool splitComplexValues(func::FuncOp function) {
  auto holds = [&](function_ref<bool(Operation *)> test) {
    return function
        .walk([&](Operation *op) {
          return touchesComplex(op) && test(op) ? WalkResult::interrupt()
                                                : WalkResult::advance();
        })
        .wasInterrupted();
  };
  auto isOddArgument = [](Type type) {
    return isComplex(type) && !(isa<RankedTensorType>(type) &&
                                cast<ShapedType>(type).hasStaticShape());
  };
  if (!holds([](Operation *) { return true; }) ||
      !function.getBody().hasOneBlock() ||
      llvm::any_of(function.getArgumentTypes(), isOddArgument))
    return false;
  expandArithmetic(function);
  if (holds(std::not_fn(canSplit)))
    return false;
  ComplexSplitter(function).run(function);
  return true;
}

#define GEN_PASS_DEF_ASCENDEXPANDTYPESPASS
#include "ascend/Conversion/Passes.h.inc"

namespace {
struct AscendExpandTypesPass
    : WithOptions<impl::AscendExpandTypesPassBase<AscendExpandTypesPass>> {
  using WithOptions::WithOptions;

  LogicalResult runOnModule(ModuleOp module,
                            ArrayRef<func::FuncOp> functions) override {
    bool hadSigns = !functions.empty() && dropIntegerSigns(module);
    for (func::FuncOp function : functions)
      if ((splitComplexValues(function) || hadSigns) &&
          failed(normalize(function)))
        return failure();
    return success();
  }
};
} // namespace

} // namespace mlir::ascend
