# Adds to the .deb what leads the shell, the loader, CMake and pkg-config from /usr to the prefix.

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

function(link target name)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY "${usr}/${folder}")
  file(RELATIVE_PATH target "${usr}/${folder}" "${prefix}/${target}")
  file(CREATE_LINK "${target}" "${usr}/${name}" SYMBOLIC)
endfunction()

foreach(program oshcc oshc++ oshrun)
  link(bin/${program} bin/causeway-${program})
endforeach()
foreach(program shmem-check shmem-info shmem-mps shmem-plan shmem-status)
  link(bin/${program} bin/${program})
endforeach()
link(lib/libshmem.so.${CPACK_PACKAGE_VERSION_MAJOR} lib/libshmem.so.${CPACK_PACKAGE_VERSION_MAJOR})
link(share/doc/causeway share/doc/causeway)

# These find the prefix from their own place, so links would mislead them.
set(to_prefix ../../..${CPACK_PACKAGING_INSTALL_PREFIX})
foreach(file shmem-config.cmake shmem-config-version.cmake)
  file(WRITE "${usr}/share/shmem/${file}"
       "include(\"\${CMAKE_CURRENT_LIST_DIR}/${to_prefix}/lib/cmake/shmem/${file}\")\n")
endforeach()
file(READ "${prefix}/lib/pkgconfig/shmem.pc" text)
string(REPLACE "{pcfiledir}/../.." "{pcfiledir}/${to_prefix}" text "${text}")
file(WRITE "${usr}/share/pkgconfig/shmem.pc" "${text}")
