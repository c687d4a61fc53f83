add_ascend_library(AscendRequests
  Answer.cpp
  AttentionOperators.cpp
  Csv.cpp
  ElementwiseOperators.cpp
  Fields.cpp
  ImageOperators.cpp
  MovementOperators.cpp
  OperatorBuilder.cpp
  Operators.cpp
  ProductOperators.cpp
  Profile.cpp
  ProfileReport.cpp
  Request.cpp
  Results.cpp
  RowOperators.cpp
  Scalar.cpp
  LINK AscendPasses)
