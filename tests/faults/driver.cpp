#include "tests/faults/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <sstream>

loupe::faults::Driver loupe::faults::driver;

namespace {

using loupe::faults::driver;

/// This finds the real driver's function of that name.
#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

bool fails(std::string_view function) {
    return driver.fails && driver.fails(function);
}

std::nullptr_t refuse(cl_int code, cl_int* status) {
    if (status) *status = code;
    return nullptr;
}

void noteKernelsOf(cl_program program) {
    char names[4096] = {};
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, nullptr);
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, ';');) driver.builtKernels.insert(name);
}

} // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
    const cl_int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
    if (status != CL_SUCCESS || !value) return status;
    if (what == CL_DEVICE_EXTENSIONS && driver.hidesFloat64) {
        if (char* found = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *found = ' ';
    }
    if (what == CL_DEVICE_SINGLE_FP_CONFIG && driver.flushesSubnormals)
        *static_cast<cl_device_fp_config*>(value) &= ~cl_device_fp_config{CL_FP_DENORM};
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && driver.largestBuffer > 0)
        *static_cast<cl_ulong*>(value) = driver.largestBuffer;
    return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                size_t room, void* value, size_t* size) {
    const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, value, size);
    if (value && what == CL_KERNEL_WORK_GROUP_SIZE && driver.largestGroup > 0)
        *static_cast<size_t*>(value) = driver.largestGroup;
    return status;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
    if (fails(__func__)) return refuse(CL_OUT_OF_RESOURCES, status);
    return REAL(clCreateCommandQueue)(context, device, properties, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
    // The source is really broken, so that the compiler has a message to give.
    const char* broken = "#error injected";
    if (fails(__func__)) return REAL(clCreateProgramWithSource)(context, 1, &broken, nullptr, status);
    return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries, cl_int* each,
                                     cl_int* status) {
    if (fails(__func__)) return refuse(CL_INVALID_BINARY, status);
    return REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, each, status);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
    if (fails(__func__)) return refuse(CL_OUT_OF_HOST_MEMORY, status);
    noteKernelsOf(program);
    return REAL(clCreateKernel)(program, name, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* contents, cl_int* status) {
    if (fails(__func__)) return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    if (driver.largestBuffer > 0 && bytes > driver.largestBuffer)
        return refuse(CL_INVALID_BUFFER_SIZE, status);
    return REAL(clCreateBuffer)(context, flags, bytes, contents, status);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                            size_t bytes, const void* from, cl_uint waits, const cl_event* events,
                            cl_event* event) {
    if (fails(__func__)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return REAL(clEnqueueWriteBuffer)(queue, memory, blocks, offset, bytes, from, waits, events, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t bytes,
                           void* to, cl_uint waits, const cl_event* events, cl_event* event) {
    if (fails(__func__)) return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueReadBuffer)(queue, memory, blocks, offset, bytes, to, waits, events, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits,
                              const cl_event* events, cl_event* event) {
    if (fails(__func__)) return CL_OUT_OF_RESOURCES;
    if (driver.largestGroup > 0 && *local > driver.largestGroup) return CL_INVALID_WORK_GROUP_SIZE;
    char name[100] = {};
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
    driver.launchedKernels.insert(name);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, events, event);
}

cl_int clFinish(cl_command_queue queue) {
    const cl_int status = REAL(clFinish)(queue);
    return fails(__func__) ? CL_OUT_OF_RESOURCES : status;
}
