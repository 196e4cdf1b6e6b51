find_package(nlohmann_json 3.11 REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loupe_engine STATIC ${sources})
target_link_libraries(loupe_engine PUBLIC loupe_kernels PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxHash)

include(io/Libraries.cmake)

find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
target_link_libraries(loupe_engine PRIVATE ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})
target_include_directories(loupe_engine SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})

file(RELATIVE_PATH helper ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${HELPER_FOLDER})
target_compile_definitions(loupe_engine PRIVATE LOUPE_HELPER_FROM_PROGRAM="${helper}")

compile_in_batches(loupe_engine BATCHES "models=io/models/|network/|model/" io=io/ ops=ops/ "evaluation=dataset/|evaluation/"
                   "analysis=analysis/|export/" core=.
                   HEADERS <nlohmann/json.hpp>)
vectorise(tensor/statistics.cpp)
