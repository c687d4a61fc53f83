# What `cmake --install` gives: programs, libraries, headers and the package for find_package(Ascend).

include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY ASCEND_LIBRARIES)
foreach(library IN LISTS libraries ITEMS AscendC)
  string(REGEX REPLACE "^Ascend" "" short_name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${short_name})
endforeach()
foreach(library IN LISTS libraries)
  target_compile_features(${library} INTERFACE cxx_std_20)
endforeach()

install(TARGETS ${libraries} AscendC AscendPlugin ${ASCEND_PROGRAMS} EXPORT AscendTargets
  ARCHIVE DESTINATION lib LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)

set(package lib/cmake/Ascend)
install(EXPORT AscendTargets NAMESPACE Ascend:: DESTINATION ${package})
configure_package_config_file(cmake/AscendConfig.cmake.in AscendConfig.cmake
  INSTALL_DESTINATION ${package})
write_basic_package_version_file(AscendConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/AscendConfig.cmake ${PROJECT_BINARY_DIR}/AscendConfigVersion.cmake
  DESTINATION ${package})
