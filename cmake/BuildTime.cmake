# What keeps the build short. Most of a file's time goes to headers and templates that its neighbours also use.

option(INCREMENTAL "Favour the wait after an edit over the time of a whole build" OFF)

# Compiles the target's sources in unity batches, so a file-local name must be unique in its batch. Each of BATCHES is
# NAME=PATTERN. A source joins the first whose pattern starts its path, and stays alone if none does. An incremental
# build has a batch for each folder instead, and precompiles the standard headers and HEADERS.
function(compile_in_batches target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "BATCHES;HEADERS")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path)
    foreach(rule IN LISTS given_BATCHES)
      string(REGEX REPLACE "=.*" "" batch ${rule})
      string(REGEX REPLACE ".*=" "" pattern ${rule})
      if(path MATCHES "^(${pattern})" AND NOT path MATCHES "^\\.\\./")
        if(INCREMENTAL)
          cmake_path(GET path PARENT_PATH folder)
          string(MAKE_C_IDENTIFIER "${batch}_${folder}" batch)
        endif()
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch})
        break()
      endif()
    endforeach()
  endforeach()
  if(INCREMENTAL AND given_HEADERS)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory>
      <mutex> <optional> <set> <span> <stop_token> <variant> <vector> <fmt/format.h> ${given_HEADERS})
  endif()
endfunction()

# Gives the files that loop over every pixel of a picture the options that vectorise them. None changes a result.
function(vectorise)
  foreach(source IN LISTS ARGN)
    if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      message(FATAL_ERROR "There is no ${source} to vectorise")
    endif()
  endforeach()
  if(CMAKE_BUILD_TYPE STREQUAL Release)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
  endif()
endfunction()
