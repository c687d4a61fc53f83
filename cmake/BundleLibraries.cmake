# Installs what LIBRARY loads into the wheel, each under the name that it is loaded by. A wheel
# holds no links, so CMake's own rule for this would store each library twice.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${LIBRARY} RESOLVED_DEPENDENCIES_VAR needed
  CONFLICTING_DEPENDENCIES_PREFIX conflicting
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(name IN LISTS conflicting_FILENAMES)
  list(GET conflicting_${name} 0 path)
  list(APPEND needed ${path})
endforeach()
foreach(path IN LISTS needed)
  get_filename_component(name ${path} NAME)
  file(REAL_PATH ${path} real)
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/ascend_mlir/lib RENAME ${name})
endforeach()
