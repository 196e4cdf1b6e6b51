# The libraries that read and write files.
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET
  libexif libjpeg libpng libtiff-4 libwebp libwebpdemux libzip OpenEXR pugixml yaml-cpp)
find_package(simdjson 3 REQUIRED)
find_package(FastFloat REQUIRED)
pkg_check_modules(Protobuf REQUIRED IMPORTED_TARGET protobuf)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

target_link_libraries(loupe_engine PRIVATE
  PkgConfig::FORMATS simdjson::simdjson FastFloat::fast_float ${UNISTRING_LIBRARY}
  ${ONNX_PROTO_LIBRARY} PkgConfig::Protobuf)
target_compile_definitions(loupe_engine PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_include_directories(loupe_engine SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
