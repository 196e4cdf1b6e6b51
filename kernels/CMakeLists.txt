find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(loupe_kernels STATIC buffer.cpp dtype.cpp scalar.cpp)
target_include_directories(loupe_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(loupe_kernels PUBLIC fmt::fmt Threads::Threads)
