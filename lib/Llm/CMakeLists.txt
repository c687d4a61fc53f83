add_ascend_library(AscendLlm
  Attention.cpp
  Decoder.cpp
  Deployment.cpp
  Experts.cpp
  Graph.cpp
  Model.cpp
  Sizing.cpp
    SizingData.cpp
  SizingPage.cpp
  SizingTable.cpp
  LINK AscendRequests)
