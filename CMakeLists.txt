cmake_minimum_required(VERSION 3.25)
project(TensorLoupe VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Toolchain.cmake)
include(cmake/BuildTime.cmake)
include(cmake/Sanitizers.cmake)
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
set(HELPER_FOLDER ${CMAKE_INSTALL_LIBEXECDIR}/tensorloupe)
set(PYTHON_FOLDER lib/python3/dist-packages)

# Each layer links only the ones above it in this list.
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(ui)
add_subdirectory(app)
include(cmake/Install.cmake)

option(BUILD_TESTING "Build the test suites" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
