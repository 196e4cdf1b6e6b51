# Script: writes OUTPUT, a C++ file that holds the text of each of FILES under its name.
set(code "#include \"kernels/opencl/sources.h\"\n\nstd::string_view loupe::opencl::sourceOf(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} text)
  string(APPEND code "    if (name == \"${name}\") return R\"opencl(${text})opencl\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}    return {};\n}\n")
