// The C interface between a Boost.Compute backend's .cpp file and its Python side (library.py).
//
// An entry point takes the runtime's queue, then cl_mem handles and int64_t. It queues its work
// there, and returns 0 on success or 1 on failure. error_text then gives the message.
#pragma once
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/command_queue.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>
#include <cstdint>
#include <string>

namespace compute = boost::compute;

#define ENTRY extern "C" int

static std::string last_error;
extern "C" const char* error_text(int) { return last_error.c_str(); }

// Call work(queue), and turn any exception into an error code, since none may reach Python.
template <class Work>
int on_queue(cl_command_queue handle, Work work) {
  try {
    compute::command_queue queue(handle);
    work(queue);
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return 1;
  }
}

// Return an iterator over the 32-bit words of a buffer. Python keeps the buffer alive.
inline compute::buffer_iterator<cl_uint> words(cl_mem handle) {
  return compute::make_buffer_iterator<cl_uint>(compute::buffer(handle));
}
