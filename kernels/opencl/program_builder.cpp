#include "kernels/opencl/program_builder.h"

#include <sstream>

#include "kernels/error.h"
#include "kernels/opencl/program_cache.h"
#include "kernels/opencl/sources.h"

namespace loupe::opencl {
namespace {

/// Returns a null program if the driver rejects the binary.
cl::Program fromBinary(const cl::Context& context, const cl::Device& device, const std::string& binary,
                       const std::string& options) {
    if (binary.empty()) return {};
    try {
        cl::Program program(context, {device}, cl::Program::Binaries{{binary.begin(), binary.end()}});
        program.build(device, options.c_str());
        return program;
    } catch (const cl::Error&) {
        return {};
    }
}

std::string binaryOf(const cl::Program& program) {
    try {
        const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
        return {binary.begin(), binary.end()};
    } catch (const cl::Error&) {
        return {};
    }
}

} // namespace

cl::Program buildProgram(const cl::Context& context, const cl::Device& device, std::string_view files,
                         const std::string& definitions) {
    std::string source(sourceOf("common"));
    std::istringstream names{std::string(files)};
    for (std::string name; names >> name;) source += sourceOf(name);
    std::string options = "-cl-std=CL1.2 -w " + definitions;
    if ((device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
        options += " -cl-fp32-correctly-rounded-divide-sqrt";

    const ProgramCache cache(ProgramCache::usualFolder());
    const ProgramCache::Key key{
        fmt::format("{}\n{}\n{}", device.getInfo<CL_DEVICE_NAME>(), files, options),
        device.getInfo<CL_DEVICE_VERSION>() + device.getInfo<CL_DRIVER_VERSION>() + source};
    if (cl::Program known = fromBinary(context, device, cache.load(key), options); known()) return known;

    cl::Program program(context, source);
    try {
        program.build(device, options.c_str());
    } catch (const cl::Error&) {
        fail("OpenCL could not build {} for {}: {}", titleOf(files), device.getInfo<CL_DEVICE_NAME>(),
             program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device).substr(0, 1000));
    }
    cache.save(key, binaryOf(program));
    return program;
}

std::string titleOf(std::string_view files) {
    return fmt::format("{}.cl", files.substr(files.rfind(' ') + 1));
}

} // namespace loupe::opencl
