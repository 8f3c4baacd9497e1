# Sets `result` to this folder's files that match `pattern`, but for those named after it.
function(bf_sources result pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  if(ARGN)
    list(REMOVE_ITEM files ${ARGN})
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Sets `result` to the C files in this folder and below it, but for those named after it.
function(bf_sources_below result)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  if(ARGN)
    list(REMOVE_ITEM files ${ARGN})
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Adds each folder in this one that has a CMakeLists.txt.
function(bf_add_subdirectories)
  bf_sources(lists */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
