find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(loupe_parity STATIC ${sources})
target_link_libraries(loupe_parity PUBLIC loupe_kernels)

target_compile_options(loupe_parity PRIVATE -O1)
compile_in_batches(loupe_parity BATCHES all=.)

if(SANITIZERS)
  return()
endif()

add_executable(kernel_parity EXCLUDE_FROM_ALL gpu-kit/main.cpp)
target_link_libraries(kernel_parity PRIVATE loupe_parity)
add_library(loupe_workloads STATIC EXCLUDE_FROM_ALL ../benchmarks/workloads.cpp)
target_link_libraries(loupe_workloads PUBLIC loupe_kernels benchmark::benchmark)
add_executable(kernel_bench EXCLUDE_FROM_ALL ../benchmarks/kernel_bench.cpp)
target_link_libraries(kernel_bench PRIVATE loupe_workloads)

# The same benchmark beside OpenCV, which nothing else needs. Debian's CMake files come only with all its modules.
option(WITH_OPENCV "Offer the target peer_bench" OFF)
if(WITH_OPENCV)
  find_path(OPENCV_HEADERS opencv2/dnn.hpp PATH_SUFFIXES opencv4 REQUIRED)
  add_executable(peer_bench EXCLUDE_FROM_ALL ../benchmarks/kernel_bench.cpp ../benchmarks/opencv_peer.cpp)
  target_compile_definitions(peer_bench PRIVATE WITH_OPENCV)
  target_include_directories(peer_bench SYSTEM PRIVATE ${OPENCV_HEADERS})
  target_link_libraries(peer_bench PRIVATE loupe_workloads opencv_dnn opencv_imgproc opencv_core)
endif()

# The GPU kit: both programs with every library but glibc's. An RPATH, unlike a RUNPATH, also serves the
# libraries' own dependencies.
set(kit COMPONENT gpu-kit EXCLUDE_FROM_ALL)
set_target_properties(kernel_parity kernel_bench PROPERTIES INSTALL_RPATH "$ORIGIN/../lib" LINK_OPTIONS -Wl,--disable-new-dtags)
install(TARGETS kernel_parity kernel_bench RUNTIME_DEPENDENCY_SET kit_libraries RUNTIME DESTINATION bin ${kit})
install(RUNTIME_DEPENDENCY_SET kit_libraries PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)"
        LIBRARY DESTINATION lib ${kit})
install(PROGRAMS gpu-kit/run DESTINATION . ${kit})
install(FILES gpu-kit/nvidia.icd DESTINATION vendors ${kit})
