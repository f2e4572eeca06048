# Run as a script on the PTX files in FILES. nvcc puts a hash of the source's absolute path into the
# names of internal symbols, even with --frandom-seed, so two checkouts would give different jars.
# Each file is a module of its own, and needs no hash to keep its names apart from another's.
foreach(file IN LISTS FILES)
  file(READ "${file}" written)
  string(REGEX REPLACE "(_INTERNAL_|_GLOBAL__N__)[0-9a-f]+_" "\\100000000_" plain "${written}")
  if(NOT plain STREQUAL written)
    file(WRITE "${file}" "${plain}")
  endif()
endforeach()
