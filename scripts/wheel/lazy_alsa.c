// Stands in for libasound when linking, so that the wheel's program starts on a server that has none. Each function
// jumps to the real one, or fails if there is none. functions.h has a line F(name) for each.
#include <dlfcn.h>
#include <errno.h>

static long missing(void) {
    return -ENOENT;
}

#define F(name) \
    __attribute__((used)) static void *real_##name = (void *)missing; \
    __asm__(".text\n.globl " #name "\n.hidden " #name "\n" #name ": jmp *real_" #name "(%rip)");
#include "functions.h"
#undef F

__attribute__((constructor)) static void open_library(void) {
    void *library = dlopen("libasound.so.2", RTLD_LAZY), *function;
#define F(name) \
    if (library && (function = dlsym(library, #name))) real_##name = function;
#include "functions.h"
}
