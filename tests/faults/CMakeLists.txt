find_package(OpenCL REQUIRED)

add_library(faulty_driver OBJECT driver.cpp)
target_include_directories(faulty_driver PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(faulty_driver PUBLIC OpenCL::OpenCL ${CMAKE_DL_LIBS})

# Oclgrind is preloaded, which the sanitizers do not allow.
if(NOT SANITIZERS)
  add_executable(simulated_parity simulated_parity.cpp)
  target_link_libraries(simulated_parity PRIVATE faulty_driver loupe_parity)

  add_test(NAME kernels_oclgrind COMMAND oclgrind --data-races --check-api $<TARGET_FILE:simulated_parity>)
  # It exits with 0 whatever it finds. With no cache, no program comes from an earlier run.
  set_tests_properties(kernels_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "." ENVIRONMENT "XDG_CACHE_HOME=;HOME=")
endif()
