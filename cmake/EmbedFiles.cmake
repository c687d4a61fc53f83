# Writes OUTPUT with one {name, text} initialiser for each file that matches PATTERN, in the order
# of their names. A name is without its extension.
file(GLOB paths ${PATTERN})
set(entries "")
foreach(path IN LISTS paths)
  get_filename_component(name ${path} NAME_WLE)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
