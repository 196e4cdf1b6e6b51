# What `cmake --install` puts in place, and the Debian package that CPack makes of it.
set(packaging ${PROJECT_SOURCE_DIR}/resources/install)
set(shared ${CMAKE_INSTALL_DATADIR})
set(documentation ${shared}/doc/tensorloupe)

install(TARGETS tensorloupe)
install(DIRECTORY app/python/tensorloupe DESTINATION ${PYTHON_FOLDER} PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY app/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY datasets/ DESTINATION ${shared}/tensorloupe/samples PATTERN "*.py" EXCLUDE PATTERN "__pycache__" EXCLUDE)
install(FILES README.md DESTINATION ${documentation})
install(DIRECTORY docs DESTINATION ${documentation})
install(FILES datasets/README.md DESTINATION ${documentation}/datasets)
install(FILES resources/icons/tensorloupe.svg DESTINATION ${shared}/icons/hicolor/scalable/apps)
install(FILES ${packaging}/tensorloupe.desktop DESTINATION ${shared}/applications)
install(FILES ${packaging}/tensorloupe.xml DESTINATION ${shared}/mime/packages)
install(FILES ${packaging}/org.tensorloupe.tensorloupe.metainfo.xml DESTINATION ${shared}/metainfo)

set(manual ${PROJECT_BINARY_DIR}/tensorloupe.1)
install(CODE "
  set(PROGRAM [[$<TARGET_FILE:tensorloupe>]])
  set(TEMPLATE [[${packaging}/tensorloupe.1.in]])
  set(OUTPUT [[${manual}]])
  set(VERSION [[${PROJECT_VERSION}]])
  include([[${PROJECT_SOURCE_DIR}/cmake/ManualPage.cmake]])")
install(FILES ${manual}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tensorloupe)
set(CPACK_PACKAGE_CONTACT "TensorLoupe" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "debugger for vision models and the ops around them")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "TensorLoupe opens an ONNX model with a photo, shows the outputs and gradients
of each step, and explains which step lost an object. Each step can behave as
TensorFlow, PyTorch, ONNX Runtime, TF.js or OpenCV does, on the CPU or on
OpenCL. Experiments also run from the command line, with no display.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, so the linker does not know of them: Qt's platforms and its SVG icons, fonts, and a device.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "qt6-qpa-plugins, libqt6svg6, fonts-inter, fonts-jetbrains-mono, hicolor-icon-theme, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, qt6-wayland, shared-mime-info, desktop-file-utils")
include(CPack)
