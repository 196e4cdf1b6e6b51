find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB vector_sources CONFIGURE_DEPENDS cpu/*.cpp)
file(GLOB programs CONFIGURE_DEPENDS opencl/*.cl)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/opencl_sources.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${programs}" -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedOpenCl.cmake
  DEPENDS ${programs} ${PROJECT_SOURCE_DIR}/cmake/EmbedOpenCl.cmake
  VERBATIM)

add_library(loupe_kernels STATIC ${sources} ${embedded})
target_include_directories(loupe_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(loupe_kernels
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Eigen3::Eigen OpenCL::OpenCL PkgConfig::Highway)
# Highway includes each file of cpu/ once for every target, which a batch would repeat.
compile_in_batches(loupe_kernels APART kernels/cpu)
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  # Unoptimised arithmetic would take longer to test than it saves in compiling.
  target_compile_options(loupe_kernels PRIVATE -O1)
endif()
# Any machine with SSSE3 and no SSE4 is served by the scalar target.
set(UNUSED_VECTOR_TARGETS HWY_SSSE3 CACHE STRING "The Highway targets that are not compiled")
target_compile_definitions(loupe_kernels PRIVATE HWY_DISABLED_TARGETS=${UNUSED_VECTOR_TARGETS})
set(VECTOR_OPTIMISATION -O3 CACHE STRING "The optimisation flag for cpu/")
# Nothing reads the floating-point flags. Saying so lets selects vectorise, and changes no value.
set_source_files_properties(${vector_sources} PROPERTIES COMPILE_OPTIONS "${VECTOR_OPTIMISATION};-fno-trapping-math")
