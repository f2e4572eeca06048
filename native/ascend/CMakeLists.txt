include(AscendToolkit)
moe_find_cann(obstacle)
if(obstacle)
  if(MOE_CLASSES)
    moe_not_built(ascend "${obstacle}")
    file(REMOVE ${MOE_CLASSES}/io/moegating/internal/ascend/${MOE_PLATFORM}/libjnimoeascend.so)
  endif()
  return()
endif()

# The toolkit's generated sources were not written for our warnings.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
enable_language(C)
include(${MOE_ASCENDC_SCRIPT})

moe_add_ascend_kernel(moe_ascend_kernel kernel/moe_gating.cpp)
ascendc_include_directories(moe_ascend_kernel PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/../include)

if(MOE_CLASSES)
  moe_add_jni_library(jnimoeascend io.moegating.internal.ascend.Acl)
  target_include_directories(jnimoeascend PRIVATE .)
  target_link_libraries(jnimoeascend PRIVATE moe_ascend_kernel)
endif()
