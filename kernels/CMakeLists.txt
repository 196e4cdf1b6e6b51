find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)

file(GLOB sources CONFIGURE_DEPENDS *.cpp host/*.cpp opencl/*.cpp reference/*.cpp)
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
file(GLOB programs CONFIGURE_DEPENDS host/*.cl opencl/*.cl)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/opencl_sources.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${programs}" -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedOpenCl.cmake
  DEPENDS ${programs} ${PROJECT_SOURCE_DIR}/cmake/EmbedOpenCl.cmake
  VERBATIM)

if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  # Unoptimised arithmetic would take longer to test than it saves in compiling.
  add_compile_options(-O1)
endif()

add_library(loupe_cpu_kernels OBJECT ${cpu_sources})
target_include_directories(loupe_cpu_kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(loupe_cpu_kernels PRIVATE fmt::fmt Eigen3::Eigen PkgConfig::Highway)
# Any machine with SSSE3 and no SSE4 is served by the scalar target.
set(UNUSED_VECTOR_TARGETS HWY_SSSE3 CACHE STRING "The Highway targets that are not compiled")
target_compile_definitions(loupe_cpu_kernels PRIVATE HWY_DISABLED_TARGETS=${UNUSED_VECTOR_TARGETS})
# Nothing reads the floating-point flags. Saying so lets selects vectorise, and changes no value.
target_compile_options(loupe_cpu_kernels PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math)
compile_in_batches(loupe_cpu_kernels BATCHES cpu=.)
# Highway includes such a file again for each of its targets, which cannot be done inside a batch.
foreach(source IN LISTS cpu_sources)
  file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
  if(includes_itself)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()

add_library(loupe_kernels STATIC ${sources} ${embedded} $<TARGET_OBJECTS:loupe_cpu_kernels>)
target_include_directories(loupe_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(loupe_kernels PUBLIC fmt::fmt Threads::Threads PRIVATE OpenCL::OpenCL PkgConfig::Highway)
compile_in_batches(loupe_kernels BATCHES kernels=.)
set_target_properties(loupe_kernels loupe_cpu_kernels PROPERTIES INLINE_ADDRESS_CHECKS ON)
