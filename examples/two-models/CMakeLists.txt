cmake_minimum_required(VERSION 3.20)
project(two_models C CXX)

find_package(aotc REQUIRED)
aotc_add_model(original MODEL ../fashion/fashion.onnx)
aotc_add_model(quantized MODEL ../firmware/fashion_int8.onnx)

add_executable(compare compare.cpp)
target_link_libraries(compare PRIVATE original quantized)
