# In place of the CANN toolkit's script. It compiles nothing, and fails where that one would.
if(NOT SOC_VERSION MATCHES "^Ascend910(B[1-4]|_93[0-9][0-9])$" OR NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}")
  message(FATAL_ERROR "SOC_VERSION or ASCEND_CANN_PACKAGE_PATH is wrong")
endif()

# The real one cannot build in the folder that an earlier build left, and nor can mkdir.
function(ascendc_library name type source)
  add_custom_target(${name} COMMAND mkdir ${name}_preprocess-prefix DEPENDS ${source})
endfunction()

function(ascendc_include_directories name scope folder)
  if(NOT EXISTS ${folder}/moe/descriptor.h)
    message(FATAL_ERROR "${name} would not find its headers in ${folder}")
  endif()
endfunction()
