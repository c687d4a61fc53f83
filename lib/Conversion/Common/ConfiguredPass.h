// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The base of the passes that take the lowering's options.

#ifndef ASCEND_CONVERSION_COMMON_CONFIGUREDPASS_H
#define ASCEND_CONVERSION_COMMON_CONFIGUREDPASS_H

#include "Kernels/Search/TilingSearch.h"
#include "ascend/Conversion/Lowering.h"
#include "mlir/Pass/Pass.h"

namespace mlir::ascend {

/// The tiling searches of a module, by their settings. It is an analysis that
/// our passes preserve, so that those of one pass manager share it.
struct SearchCache {
  explicit SearchCache(Operation *) {}
  llvm::StringMap<std::unique_ptr<TilingSearch>> searches;
};

class ConfiguredPass : public OperationPass<ModuleOp> {
public:
  /// For a caller in C++: takes these in place of its options and the IR's
  /// chip.
  void preset(const Chip &givenChip, const LoweringOptions &givenOptions);

protected:
  /// Those of the options that a pass declares.
  struct Declared {
    LoweringOptions::Text text;
    std::optional<StringRef> soc;
    bool direct = true;
  };

  using OperationPass::OperationPass;

  void runOnOperation() override;
  virtual Declared getDeclared() const = 0;
  virtual LogicalResult runConfigured() = 0;

  TilingSearch &getSearch();

  Chip chip;
  LoweringOptions options;
  bool isPreset = false;

private:
  LogicalResult refuseJoinedOptions();
  LogicalResult configure();
};

/// Joins the class that TableGen makes for a pass to ConfiguredPass.
template <typename Base>
struct WithOptions : Base {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerLoweringDialects(registry);
  }

  typename Base::Declared getDeclared() const override {
    typename Base::Declared declared;
    if constexpr (requires { this->soc; })
      declared.soc = this->soc.getValue();
    if constexpr (requires { this->shapes; })
      declared.text.shapes = this->shapes.getValue();
    if constexpr (requires { this->weights; })
      declared.text.weights = this->weights.getValue();
    if constexpr (requires { this->precision; })
      declared.text.precision = this->precision.getValue();
    if constexpr (requires { this->fuse; })
      declared.text.fuse = this->fuse.getValue();
    if constexpr (requires { this->tiling; })
      declared.text.tiling = this->tiling.getValue();
    if constexpr (requires { this->l2; })
      declared.text.l2 = this->l2.getValue();
    if constexpr (requires { this->direct; })
      declared.direct = this->direct.getValue();
    if constexpr (requires { this->ranks; })
      declared.text.ranks = this->ranks.getValue();
    if constexpr (requires { this->routing; })
      declared.text.routing = this->routing.getValue();
    return declared;
  }
};

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_COMMON_CONFIGUREDPASS_H
