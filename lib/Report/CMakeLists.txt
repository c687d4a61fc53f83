add_ascend_embedded_files(HtmlPage.inc ${CMAKE_CURRENT_SOURCE_DIR}/Html/*.html)
add_ascend_embedded_files(HtmlStyles.inc ${CMAKE_CURRENT_SOURCE_DIR}/Html/*.css)
add_ascend_embedded_files(HtmlScripts.inc ${CMAKE_CURRENT_SOURCE_DIR}/Html/*.js)

add_ascend_library(AscendReport NO_MLIR
  HtmlPage.inc
  HtmlScripts.inc
  HtmlStyles.inc
    Columns.cpp
Compare.cpp
  Html.cpp
  Json.cpp
  Profile.cpp
  ProfilerFiles.cpp
  Report.cpp
  Table.cpp
  Timeline.cpp
  Trace.cpp
  LINK AscendSim)
ascend_use_version(Report.cpp)
target_include_directories(AscendReport SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
