# What keeps the build short. Most of a file's time goes to headers and templates that its neighbours also use.

set(STANDARD_HEADERS <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric>
    <optional> <set> <span> <stop_token> <string> <variant> <vector> <fmt/format.h>)

# Compiles the target's sources as one file for each folder, so a file-local name must be unique in its folder.
# The subfolders of each folder in MERGE join its batch, and the files of the folders in APART stay alone.
function(compile_in_batches target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "MERGE;APART")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path NORMALIZE)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET path PARENT_PATH folder)
    foreach(merged IN LISTS given_MERGE)
      if(folder MATCHES "^${merged}/")
        set(folder ${merged})
      endif()
    endforeach()
    if(NOT folder IN_LIST given_APART AND NOT path MATCHES "^(build|\\.\\.)")
      string(REPLACE "/" "_" batch ${folder})
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch})
    endif()
  endforeach()
endfunction()

# Gives the files that loop over every pixel of a picture the options that vectorise them. None changes a result.
function(vectorise)
  foreach(source IN LISTS ARGN)
    if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      message(FATAL_ERROR "There is no ${source} to vectorise")
    endif()
  endforeach()
  if(CMAKE_BUILD_TYPE STREQUAL Release)
    set_source_files_properties(${ARGN} PROPERTIES
      COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()
