# The helper process that runs networks. It opens ONNX Runtime at run time, so only the headers are needed here.
set(ONNXRUNTIME_PREFIX ${PROJECT_SOURCE_DIR}/.cache/onnxruntime CACHE PATH "Where to look for ONNX Runtime first")
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h HINTS ${ONNXRUNTIME_PREFIX}/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(OPENCV_DNN_LIBRARY opencv_dnn REQUIRED)
find_library(OPENCV_SHARED_CORE_LIBRARY opencv_core REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tensorloupe-runtime ${sources} ${PROJECT_SOURCE_DIR}/engine/network/channel.cpp)
set_target_properties(tensorloupe-runtime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ON)
target_include_directories(tensorloupe-runtime PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tensorloupe-runtime SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(tensorloupe-runtime PRIVATE nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS}
                      ${OPENCV_DNN_LIBRARY} ${OPENCV_SHARED_CORE_LIBRARY})
install(TARGETS tensorloupe-runtime DESTINATION ${HELPER_FOLDER})

if(NOT ONNXRUNTIME_INCLUDE_DIR)
  message(WARNING "ONNX Runtime was not found, so networks will run in OpenCV, which loads fewer of them.")
  return()
endif()
target_include_directories(tensorloupe-runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})

# A copy of our own goes with the helper, and so does the newer C++ library that it needs.
if(EXISTS ${ONNXRUNTIME_PREFIX}/lib/libonnxruntime.so.1)
  set_target_properties(tensorloupe-runtime PROPERTIES BUILD_RPATH ${ONNXRUNTIME_PREFIX}/lib INSTALL_RPATH $ORIGIN)
  foreach(name libonnxruntime.so.1 libstdc++.so.6 libgcc_s.so.1)
    if(EXISTS ${ONNXRUNTIME_PREFIX}/lib/${name})
      file(REAL_PATH ${ONNXRUNTIME_PREFIX}/lib/${name} library)
      install(FILES ${library} DESTINATION ${HELPER_FOLDER} RENAME ${name})
    endif()
  endforeach()
  install(DIRECTORY ${ONNXRUNTIME_PREFIX}/licences DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tensorloupe OPTIONAL)
  install(DIRECTORY ${ONNXRUNTIME_PREFIX}/share/licenses/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tensorloupe/licences
          OPTIONAL)
endif()
