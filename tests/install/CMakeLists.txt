# A user's project. It fetches aotc from AOTC_URL, or else finds an installed one.
cmake_minimum_required(VERSION 3.20)
project(app C)

if(AOTC_URL)
    include(FetchContent)
    FetchContent_Declare(aotc GIT_REPOSITORY "${AOTC_URL}" GIT_TAG "${AOTC_TAG}")
    FetchContent_MakeAvailable(aotc)
else()
    find_package(aotc REQUIRED)
endif()

aotc_add_model(fashion MODEL fashion.onnx)
if(NOT CMAKE_CROSSCOMPILING)
    add_executable(classify classify.c)
    target_link_libraries(classify PRIVATE fashion)
endif()
