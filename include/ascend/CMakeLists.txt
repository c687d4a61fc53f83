add_ascend_tablegen(Target/Enums.td
  Target/Enums.h.inc -gen-enum-decls
  Target/Enums.cpp.inc -gen-enum-defs)
add_ascend_tablegen(Dialect/AscendOps.td
  Dialect/AscendDialect.h.inc -gen-dialect-decls,-dialect=ascend
  Dialect/AscendDialect.cpp.inc -gen-dialect-defs,-dialect=ascend
  Dialect/AscendAttrs.h.inc -gen-attrdef-decls,-attrdefs-dialect=ascend
  Dialect/AscendAttrs.cpp.inc -gen-attrdef-defs,-attrdefs-dialect=ascend
  Dialect/AscendOps.h.inc -gen-op-decls
  Dialect/AscendOps.cpp.inc -gen-op-defs)
add_ascend_tablegen(Dialect/AscendBase.td
  Dialect/AscendInterfaces.h.inc -gen-op-interface-decls
  Dialect/AscendInterfaces.cpp.inc -gen-op-interface-defs)
add_ascend_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls,-name=AscendTile)
add_ascend_tablegen(Conversion/Passes.td Conversion/Passes.h.inc -gen-pass-decls,-name=AscendLowering)
add_ascend_tablegen(Passes/Passes.td Passes/Passes.h.inc -gen-pass-decls,-name=AscendEstimate)
