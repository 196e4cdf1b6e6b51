find_package(nlohmann_json 3.11 REQUIRED)
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loupe_engine STATIC ${sources})
target_link_libraries(loupe_engine PUBLIC loupe_kernels PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxHash)

include(io/Libraries.cmake)

compile_in_batches(loupe_engine BATCHES io=io/ ops=ops/ "analysis=analysis/|export/" core=.
                   HEADERS <nlohmann/json.hpp>)
vectorise(tensor/statistics.cpp)
