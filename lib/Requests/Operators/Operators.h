// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The table of operators. An entry says how to write one as upstream's ops and
// ours.

#ifndef ASCEND_REQUESTS_OPERATORS_OPERATORS_H
#define ASCEND_REQUESTS_OPERATORS_OPERATORS_H

#include "OperatorBuilder.h"

namespace mlir::ascend::request {

struct Operator {
  /// Its name, and then other spellings, with spaces between. A version such as
  /// "V3" at the end of a name need not be listed.
  StringRef names;
  /// The inputs that it cannot do without.
  size_t inputs;
  std::function<Results(OperatorBuilder &)> build;
  size_t outputs = 1;

  StringRef getName() const { return names.split(' ').first; }
};

using Operators = std::vector<Operator>;

Operators getElementwiseOperators();
Operators getRowOperators();
Operators getMovementOperators();
Operators getSelectionOperators();
Operators getImageOperators();
Operators getProductOperators();
Operators getAttentionOperators();
Operators getCollectiveOperators();

/// Fails, suggesting the nearest name, if there is no such operator.
const Operator *findOperator(StringRef name, Problems &problems);

} // namespace mlir::ascend::request

#endif // ASCEND_REQUESTS_OPERATORS_OPERATORS_H
