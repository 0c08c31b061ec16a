# cmake -S bindings/c/examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(lumaplay_examples C CXX)
find_package(lumaplay 0.1 REQUIRED)

add_executable(nv12_to_rgb nv12_to_rgb.c)
add_executable(faulty_kernel faulty_kernel.cu)
target_link_libraries(nv12_to_rgb lumaplay::lumaplay)
target_link_libraries(faulty_kernel lumaplay::lumaplay)
set_target_properties(faulty_kernel PROPERTIES CXX_STANDARD 20 CUDA_STANDARD 20 CUDA_ARCHITECTURES native)

# Without the CUDA toolkit, the examples use host memory.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_compile_definitions(nv12_to_rgb PRIVATE WITH_CUDA)
  target_link_libraries(nv12_to_rgb CUDA::cuda_driver)
else()
  set_source_files_properties(faulty_kernel.cu PROPERTIES LANGUAGE CXX)
endif()
