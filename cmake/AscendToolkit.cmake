# Finds Huawei's CANN toolkit through ASCEND_HOME_PATH, which its set_env.sh sets.

# Sets `obstacle` to why the kernel cannot be built, with the remedy, or to nothing. In that case it
# sets MOE_ASCENDC_SCRIPT, and the two variables that this script of the toolkit reads.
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
    # The 910B and A3 chips share one instruction set, so the default is meant for them all.
    set(soc Ascend910B1)
    if(NOT "$ENV{SOC_VERSION}" STREQUAL "")
      set(soc "$ENV{SOC_VERSION}")
    endif()
    set(${obstacle} "" PARENT_SCOPE)
    set(MOE_ASCENDC_SCRIPT "${script}" PARENT_SCOPE)
    set(ASCEND_CANN_PACKAGE_PATH "${home}" PARENT_SCOPE)
    set(SOC_VERSION ${soc} PARENT_SCOPE)
  endif()
endfunction()
