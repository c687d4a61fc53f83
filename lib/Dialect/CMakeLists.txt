add_ascend_library(AscendDialect
  AscendDialect.cpp
  Bytecode.cpp
  CollectiveOps.cpp
  CubeOps.cpp
  GraphOps.cpp
  KernelOps.cpp
  Types.cpp
  VectorOps.cpp
  Verification.cpp
  LINK AscendTarget)
