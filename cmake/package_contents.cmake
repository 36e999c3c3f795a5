# CPack reads this for each kind of package. The .deb depends on the libraries; the tarball has them.
if(NOT CPACK_GENERATOR STREQUAL "DEB" AND CPACK_INSTALL_CMAKE_PROJECTS)
    list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build}" aotc libraries /)
endif()
