/* Preloaded into a program, this makes each file operation take 1 ms longer, as on a network
 * file system. Arguments are passed on as machine words, which holds on x86-64 and arm64 Linux. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

typedef long (*call)(long, long, long, long, long);

#define SLOW(name)                                                 \
    long name(long a, long b, long c, long d, long e) {            \
        static call real;                                          \
        if (!real) real = (call)dlsym(RTLD_NEXT, #name);           \
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);   \
        return real(a, b, c, d, e);                                \
    }

SLOW(open) SLOW(open64) SLOW(openat) SLOW(openat64) SLOW(close)
SLOW(read) SLOW(pread) SLOW(pread64)
SLOW(stat) SLOW(stat64) SLOW(lstat) SLOW(lstat64) SLOW(statx)
SLOW(fstat) SLOW(fstat64) SLOW(fstatat) SLOW(fstatat64)
SLOW(opendir) SLOW(fdopendir) SLOW(closedir)
