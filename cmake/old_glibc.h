// Put before JavaCPP's generated sources. glibc 2.34 gave these functions new versions when it
// moved them out of libdl. Asking for the first versions lets a library built here load on older
// systems.
#pragma once

#include <features.h>

#ifdef __GLIBC__

#ifdef __x86_64__
#define MOE_FIRST_GLIBC "GLIBC_2.2.5"
#else
#define MOE_FIRST_GLIBC "GLIBC_2.17"
#endif

__asm__(".symver dlclose, dlclose@" MOE_FIRST_GLIBC);
__asm__(".symver dlerror, dlerror@" MOE_FIRST_GLIBC);
__asm__(".symver dlopen, dlopen@" MOE_FIRST_GLIBC);
__asm__(".symver dlsym, dlsym@" MOE_FIRST_GLIBC);

#endif
