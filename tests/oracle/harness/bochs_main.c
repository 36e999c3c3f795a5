/* Runs a model once on a bare PC, for bochs.py. */
#include <stddef.h>
#include <stdint.h>

#ifdef __x86_64__
/* The linker is told where the workspace was put. */
extern char workspace[], workspace_end[];
int model_run(void *memory);

enum { CONSOLE_PORT = 0xe9, SHUTDOWN_PORT = 0x8900 };

/* These store through volatile, or the compiler would make them call themselves. */
static void *copy(void *to, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = (uintptr_t)to <= (uintptr_t)from ? i : count - 1 - i;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t count)
{
    return copy(to, from, count);
}

void *memmove(void *to, const void *from, size_t count)
{
    return copy(to, from, count);
}

void *memset(void *to, int value, size_t count)
{
    while (count--)
        ((volatile char *)to)[count] = (char)value;
    return to;
}

static void send(uint16_t port, const void *bytes, size_t count)
{
    __asm__ volatile("rep outsb" : "+S"(bytes), "+c"(count) : "d"(port) : "memory");
}

#define SAY(port, text) send(port, text, sizeof(text) - 1)
#define SAY_IF_FOUND(feature)            \
    if (__builtin_cpu_supports(feature)) \
    SAY(CONSOLE_PORT, feature " ")

__attribute__((section(".init"))) void start(void)
{
    __builtin_cpu_init();
    SAY(CONSOLE_PORT, "features:");
    SAY_IF_FOUND("avx2");
    SAY_IF_FOUND("avx512bw");
    SAY_IF_FOUND("avx512vnni");
#if __GNUC__ >= 11
    SAY_IF_FOUND("avxvnni");
#endif
    if (model_run(workspace) == 0) {
        SAY(CONSOLE_PORT, "workspace:");
        send(CONSOLE_PORT, workspace, (uintptr_t)workspace_end - (uintptr_t)workspace);
    }
    SAY(SHUTDOWN_PORT, "Shutdown");
}
#endif
