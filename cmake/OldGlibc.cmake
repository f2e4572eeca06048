# JavaCPP's generated code calls four functions that glibc 2.34 moved from libdl to libc, under new
# versions. Nothing else in the kernel needs a recent glibc. Linking to an empty likeness of the old
# libdl asks for them as programs always did, which old and new systems both answer.
function(moe_link_to_old_libdl library)
  if(NOT TARGET moe_old_libdl)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/old-libdl)
    if(MOE_ARCHITECTURE STREQUAL arm64)
      set(version GLIBC_2.17)
    else()
      set(version GLIBC_2.2.5)
    endif()
    file(GENERATE OUTPUT ${folder}/versions.map CONTENT "${version} { global: dl*; };\n")
    file(GENERATE OUTPUT ${folder}/dl.cpp CONTENT
         "extern \"C\" { void dlclose() {} void dlerror() {} void dlopen() {} void dlsym() {} }\n")
    add_library(moe_old_libdl SHARED ${folder}/dl.cpp)
    target_link_options(moe_old_libdl PRIVATE -Wl,--version-script=${folder}/versions.map)
    set_target_properties(moe_old_libdl PROPERTIES
      OUTPUT_NAME dl SOVERSION 2 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${folder})
  endif()
  # As an option, so that CMake adds no run path, which would load the likeness itself.
  target_link_options(${library} PRIVATE
    -Wl,--push-state,--no-as-needed $<TARGET_FILE:moe_old_libdl> -Wl,--pop-state)
  add_dependencies(${library} moe_old_libdl)
endfunction()
