find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(loupe_ui STATIC ${sources} ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
set_target_properties(loupe_ui PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(loupe_ui PUBLIC loupe_engine Qt6::Widgets)

file(RELATIVE_PATH samples ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tensorloupe/samples)
target_compile_definitions(loupe_ui PRIVATE LOUPE_VERSION="${PROJECT_VERSION}" LOUPE_SAMPLES_FROM_PROGRAM="${samples}")
compile_in_batches(loupe_ui BATCHES "dataset=charts/|dataset/|export/evaluation" "drawing=common/|render/|layers/|scene/|ops/|export/" widgets=.
  HEADERS <QApplication> <QBoxLayout> <QComboBox> <QDialog> <QLabel> <QListWidget> <QMainWindow> <QMouseEvent>
          <QPainter> <QPushButton> <QTimer>)
vectorise(render/colour_scale.cpp render/picture.cpp render/box_density.cpp)
