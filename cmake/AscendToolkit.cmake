# Finds Huawei's CANN toolkit through ASCEND_HOME_PATH, which its set_env.sh sets.

# Sets `obstacle` to why the kernel cannot be built, with the remedy, or to nothing. In that case it
# sets MOE_ASCENDC_SCRIPT, and the variables that this script of the toolkit reads.
function(moe_find_cann obstacle)
  set(home "$ENV{ASCEND_HOME_PATH}")
  set(script "")
  foreach(folder tools compiler ascendc_devkit ${CMAKE_SYSTEM_PROCESSOR}-linux)
    set(candidate "${home}/${folder}/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
    if(NOT script AND EXISTS "${candidate}")
      set(script "${candidate}")
    endif()
  endforeach()

  set(remedy "install the CANN toolkit, source its set_env.sh, and run mvn package")
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(${obstacle} "the CANN toolkit exists only for Linux" PARENT_SCOPE)
  elseif(NOT home)
    set(${obstacle} "ASCEND_HOME_PATH was not set when it was built; ${remedy}" PARENT_SCOPE)
  elseif(NOT script)
    set(${obstacle} "ASCEND_HOME_PATH was ${home}, which holds no ascendc.cmake; ${remedy}"
        PARENT_SCOPE)
  else()
    set(${obstacle} "" PARENT_SCOPE)
    set(MOE_ASCENDC_SCRIPT "${script}" PARENT_SCOPE)
    set(ASCEND_CANN_PACKAGE_PATH "${home}" PARENT_SCOPE)
    # To the toolkit's compiler and loader, every 910B and A3 is the same chip.
    set(SOC_VERSION Ascend910B1 PARENT_SCOPE)
    # We launch through the generated function, so the kernel need not also compile as host code.
    set(ASCEND_KERNEL_LAUNCH_ONLY ON PARENT_SCOPE)
  endif()
endfunction()

# Adds a static library that holds a kernel and its launcher.
function(moe_add_ascend_kernel name source)
  # Every build by the toolkit links its objects in place, which fails on those of an earlier one
  # with "unknown file type". Maven configures before each build, so they are removed here.
  file(GLOB leftovers ${CMAKE_CURRENT_BINARY_DIR}/${name}_*)
  if(leftovers)
    file(REMOVE_RECURSE ${leftovers})
  endif()
  ascendc_library(${name} STATIC ${source})
endfunction()
