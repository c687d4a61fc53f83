// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// C++ text: integer expressions, blocks, and names that are safe to write.

#ifndef ASCEND_TRANSLATE_PTO_CODE_H
#define ASCEND_TRANSLATE_PTO_CODE_H

#include "ascend/Target/Hardware.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/Support/IndentedOstream.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ascend::pto {

/// An `int64_t` in C++. Constants fold.
struct Expr {
  enum Precedence : uint8_t { Loose, Sum, Product, Atom };

  Expr(int64_t constant = 0)
      : constant(constant), text(std::to_string(constant)),
        precedence(constant < 0 ? Sum : Atom) {}
  explicit Expr(std::string text, Precedence precedence = Atom)
      : text(std::move(text)), precedence(precedence) {}
  static Expr call(StringRef function, ArrayRef<Expr> arguments);
  static Expr infix(const Expr &a, StringRef symbol, const Expr &b,
                    Precedence precedence = Loose);

  bool is(int64_t number) const { return constant == number; }

  std::optional<int64_t> constant;
  std::string text;
  Precedence precedence;
};

inline raw_ostream &operator<<(raw_ostream &os, const Expr &expr) {
  return os << expr.text;
}

Expr operator+(const Expr &a, const Expr &b);
Expr operator-(const Expr &a, const Expr &b);
Expr operator*(const Expr &a, const Expr &b);
/// These round towards zero.
Expr operator/(const Expr &a, const Expr &b);
Expr operator%(const Expr &a, const Expr &b);
Expr min(const Expr &a, const Expr &b);
Expr divideUp(const Expr &a, int64_t divisor);

class CodeWriter {
public:
  explicit CodeWriter(raw_ostream &os) : os(os) {}

  template <typename... Arguments>
  void line(const char *format, Arguments &&...arguments) {
    os << llvm::formatv(/*Validate=*/false, format, arguments...).str() << '\n';
  }
  /// Starts a block after `head`.
  void open(StringRef head = "");
  /// Starts a loop, unless it would run once; `most` bounds `end`. Returns its
  /// index.
  Expr openLoop(const Expr &end, int64_t most, int64_t step = 1);
  int getDepth() const { return depth; }
  /// Ends the blocks that were opened since the depth was `outer`.
  void closeTo(int outer);
  void openElse();

private:
  raw_indented_ostream os;
  int depth = 0;
};

/// The C++ type; empty if PTO has none.
StringRef getTypeName(ElementKind element);
std::string getLiteral(FloatAttr value);
std::string toIdentifier(StringRef name);
std::string toStringLiteral(StringRef bytes);
/// One line that cannot end a comment, or carry it on to the next.
std::string toComment(StringRef text);

} // namespace mlir::ascend::pto

#endif // ASCEND_TRANSLATE_PTO_CODE_H
