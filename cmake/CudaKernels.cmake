# Compiling CUDA kernels to the PTX that ships in the jar.

# Sets MOE_NVCC, and MOE_CUDA_OBSTACLE to why it cannot be used, or to nothing.
function(moe_find_nvcc)
  if(NOT EXISTS "${MOE_NVCC}")
    unset(MOE_NVCC CACHE)
  endif()
  find_program(MOE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin)
  set(obstacle "")
  if(NOT MOE_NVCC)
    set(obstacle "nvcc was not found when it was built; install the CUDA toolkit, put its nvcc on the PATH or set CUDA_HOME, and build again")
  elseif(NOT MOE_WORKING_NVCC STREQUAL MOE_NVCC)
    set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe)
    file(WRITE ${probe}.cu "__global__ void probe() {}\n")
    execute_process(COMMAND ${MOE_NVCC} -ptx -std=c++17 -arch=compute_80 ${probe}.cu -o ${probe}.ptx
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(failed)
      string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" complaint "${complaint}")
      set(obstacle "nvcc could not compile when it was built (${complaint}); install CUDA 13 and a C++ compiler that it supports, and build again")
    else()
      set(MOE_WORKING_NVCC ${MOE_NVCC} CACHE INTERNAL "The nvcc that passed the probe")
    endif()
  endif()
  set(MOE_CUDA_OBSTACLE "${obstacle}" PARENT_SCOPE)
endfunction()

# The driver compiles PTX for any later chip. sm_80 added redux. Ptx.java has the same list.
set(MOE_CUDA_TARGETS 75 80)

# Adds `name`-sm_NN.ptx for each target to MOE_PTX_FOLDER. Further arguments go to nvcc. Each is a
# module of its own, so that a gate waits for the driver to compile only the kernel that it uses.
function(moe_add_cuda_kernel name source)
  file(GLOB headers CONFIGURE_DEPENDS *.cuh ${PROJECT_SOURCE_DIR}/include/moe/*.h)
  set(files "")
  foreach(target IN LISTS MOE_CUDA_TARGETS)
    set(ptx ${MOE_PTX_FOLDER}/${name}-sm_${target}.ptx)
    add_custom_command(
      OUTPUT ${ptx}
      COMMAND ${CMAKE_COMMAND} -E make_directory ${MOE_PTX_FOLDER}
      COMMAND ${MOE_NVCC} -ptx -std=c++17 --fmad=false -arch=compute_${target} ${ARGN}
              -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${ptx}
      DEPENDS ${source} ${headers}
      VERBATIM)
    list(APPEND files ${ptx})
  endforeach()
  add_custom_target(moe_cuda_${name} ALL
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -P ${PROJECT_SOURCE_DIR}/../cmake/ForgetPaths.cmake
    DEPENDS ${files}
    VERBATIM)
endfunction()
