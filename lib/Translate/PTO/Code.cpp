// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// C++ text: integer expressions, blocks, and names that are safe to write.

#include "Code.h"
#include "Sim/Program/Walker.h"
#include "ascend/Dialect/Ascend.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::ascend::pto {

Expr Expr::call(StringRef function, ArrayRef<Expr> arguments) {
  return Expr(
      llvm::formatv("{0}({1})", function,
                    llvm::make_range(arguments.begin(), arguments.end())));
}

Expr Expr::infix(const Expr &a, StringRef symbol, const Expr &b,
                 Precedence precedence) {
  auto enclose = [](const Expr &operand, bool needs) {
    return needs ? "(" + operand.text + ")" : operand.text;
  };
  bool associates = symbol == "+" && !b.constant;
  return Expr(enclose(a, a.precedence < std::max(precedence, Sum)) + " " +
                  symbol.str() + " " +
                  enclose(b, b.precedence < precedence + !associates),
              precedence);
}

Expr operator+(const Expr &a, const Expr &b) {
  if (a.constant && b.constant)
    return sim::evaluate(sim::Opcode::Add, *a.constant, *b.constant);
  return a.is(0) ? b : b.is(0) ? a : Expr::infix(a, "+", b, Expr::Sum);
}

Expr operator-(const Expr &a, const Expr &b) {
  if (a.constant && b.constant)
    return sim::evaluate(sim::Opcode::Sub, *a.constant, *b.constant);
  return b.is(0) ? a : Expr::infix(a, "-", b, Expr::Sum);
}

Expr operator*(const Expr &a, const Expr &b) {
  if (a.constant && b.constant)
    return sim::evaluate(sim::Opcode::Mul, *a.constant, *b.constant);
  return a.is(0) || b.is(1)   ? a
         : b.is(0) || a.is(1) ? b
                              : Expr::infix(a, "*", b, Expr::Product);
}

Expr operator/(const Expr &a, const Expr &b) {
  if (a.constant && b.constant > 0)
    return *a.constant / *b.constant;
  return b.is(1) ? a : Expr::infix(a, "/", b, Expr::Product);
}

Expr operator%(const Expr &a, const Expr &b) {
  if (a.constant && b.constant > 0)
    return *a.constant % *b.constant;
  return b.is(1) ? 0 : Expr::infix(a, "%", b, Expr::Product);
}

Expr min(const Expr &a, const Expr &b) {
  return a.constant && b.constant ? std::min(*a.constant, *b.constant)
                                  : Expr::call("lesser", {a, b});
}

Expr divideUp(const Expr &a, int64_t divisor) {
  return (a + (divisor - 1)) / divisor;
}

void CodeWriter::open(StringRef head) {
  os << head << (head.empty() ? "{\n" : " {\n");
  os.indent();
  ++depth;
}

Expr CodeWriter::openLoop(const Expr &end, int64_t most, int64_t step) {
  if (end.constant.value_or(most) <= step)
    return 0;
  Expr index("j" + std::to_string(depth));
  open(llvm::formatv("for (int64_t {0} = 0; {1}; {0} += {2})", index,
                     Expr::infix(index, "<", end), step)
           .str());
  return index;
}

void CodeWriter::closeTo(int outer) {
  for (; depth > outer; --depth)
    os.unindent() << "}\n";
}

void CodeWriter::openElse() {
  os.unindent() << "} else {\n";
  os.indent();
}

StringRef getTypeName(ElementKind element) {
  constexpr StringLiteral names[] = {
      "uint8_t", "",           "int8_t", "int16_t",       "int32_t",
      "int64_t", "",           "",       "float8_e4m3_t", "float8_e5m2_t",
      "half",    "bfloat16_t", "float"};
  static_assert(std::size(names) == kNumElementKinds);
  return names[static_cast<unsigned>(element)];
}

std::string getLiteral(FloatAttr value) {
  double real = value.getValueAsDouble();
  std::string text;
  if (std::isfinite(real)) {
    SmallString<16> digits;
    APFloat(static_cast<float>(real)).toString(digits);
    text =
        (digits + (digits.find_first_of(".E") == StringRef::npos ? ".0f" : "f"))
            .str();
  } else {
    text = std::isnan(real) ? "__builtin_nanf(\"\")"
           : real < 0       ? "-__builtin_inff()"
                            : "__builtin_inff()";
  }
  return value.getType().isF32()
             ? text
             : llvm::formatv("{0}({1})",
                             getTypeName(getElementKind(value.getType())),
                             text);
}

std::string toIdentifier(StringRef name) {
  std::string identifier = name.str();
  std::replace_if(
      identifier.begin(), identifier.end(),
      [](char letter) { return !llvm::isAlnum(letter); }, '_');
  return identifier;
}

std::string toStringLiteral(StringRef bytes) {
  constexpr size_t bytesOfLine = 64;
  std::string literal;
  llvm::raw_string_ostream os(literal);
  for (size_t start = 0; start == 0 || start < bytes.size();
       start += bytesOfLine)
    (os << (start ? "\n\"" : "\""))
            .write_escaped(bytes.substr(start, bytesOfLine))
        << '"';
  return literal;
}

std::string toComment(StringRef text) {
  std::string comment = text.str();
  std::replace_if(
      comment.begin(), comment.end(),
      [](char letter) {
        return !llvm::isPrint(letter) || letter == '\\' || letter == '?';
      },
      '_');
  return comment;
}

} // namespace mlir::ascend::pto
