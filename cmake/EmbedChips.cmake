# Writes OUTPUT with one {name, text} initialiser for each chip file in FOLDER.
file(GLOB paths ${FOLDER}/*.json)
set(entries "")
foreach(path IN LISTS paths)
  get_filename_component(name ${path} NAME_WLE)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"chip(${text})chip\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
