# Inside another project, aotc gets a build of its own: that project's compiler may be for another
# processor, and its flags, such as -ffast-math, could change the code that aotc writes.
include(ExternalProject)

if(CMAKE_CROSSCOMPILING)
    find_program(AOTC_HOST_C_COMPILER NAMES cc gcc clang REQUIRED NO_CMAKE_FIND_ROOT_PATH
                 DOC "The compiler that builds aotc for the build machine")
    set(HOST_SETTINGS "-DCMAKE_C_COMPILER:FILEPATH=${AOTC_HOST_C_COMPILER}")
else()
    set(HOST_SETTINGS "-DCMAKE_C_COMPILER:FILEPATH=${CMAKE_C_COMPILER}"
                      "-DCMAKE_PREFIX_PATH:STRING=${CMAKE_PREFIX_PATH}")
endif()

set(HOST_BUILD "${PROJECT_BINARY_DIR}/host")
# The empty settings hide those in the environment.
ExternalProject_Add(aotc
    SOURCE_DIR "${PROJECT_SOURCE_DIR}"
    BINARY_DIR "${HOST_BUILD}"
    CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_FLAGS= -DCMAKE_EXE_LINKER_FLAGS= -DAOTC_TESTS=OFF
               -DCMAKE_BUILD_TYPE=Release "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
               --no-warn-unused-cli
    CMAKE_CACHE_ARGS ${HOST_SETTINGS}
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS "${HOST_BUILD}/aotc"
    INSTALL_COMMAND "")

add_executable(aotc::aotc IMPORTED GLOBAL)
set_target_properties(aotc::aotc PROPERTIES IMPORTED_LOCATION "${HOST_BUILD}/aotc")
add_dependencies(aotc::aotc aotc)
include("${CMAKE_CURRENT_LIST_DIR}/aotc_add_model.cmake")
