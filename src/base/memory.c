/*
 * memory.c
 *		Bounds a process's memory with the soft RLIMIT_DATA.
 *
 * work_mem does not bound an aggregate's state or one huge value, and the
 * kernel's OOM killer would restart the whole server.  Under this limit malloc()
 * fails instead, which the server turns into an ordinary error.
 *
 * The limit stays in place between statements.  That covers parsing, which no
 * hook precedes, and saves system calls.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/settings.h"

static int wanted_kb = NO_LIMIT;
static bool lifted;

/* Both are from before this process was first limited. */
static uint64 baseline;
static struct rlimit original;

#ifdef __linux__

extern void __asan_init(void) __attribute__((weak));

/* NULL if memory can be bounded here. */
static const char *
obstacle(void)
{
	if (__asan_init)
		return "AddressSanitizer cannot run under a data size limit";
	return access("/proc/self/statm", R_OK) == 0 ? NULL : "/proc is not readable";
}

/* If so, malloc() falls back on mmap() and succeeds, but leaves errno set. */
static pg_noinline bool
heap_is_hemmed_in(void)
{
	const intptr_t size = 8L * 1024 * 1024;
	void *mapped = MAP_FAILED;

	if ((intptr_t) sbrk(size) != -1)
		(void) sbrk(-size);
	else if ((mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
							0)) != MAP_FAILED)
		(void) munmap(mapped, size);
	errno = mapped == MAP_FAILED ? ENOMEM : 0;
	return mapped != MAP_FAILED;
}
#else
#define heap_is_hemmed_in() false

static const char *
obstacle(void)
{
	return "only Linux counts mapped memory against a process's data size limit";
}

#endif

/* Zero if it is not known. */
static uint64
data_size(void)
{
	FILE *file = obstacle() ? NULL : fopen("/proc/self/statm", "r");
	unsigned long pages = 0;

	if (!file)
		return 0;
	if (fscanf(file, "%*u %*u %*u %*u %*u %lu", &pages) != 1)
		pages = 0;
	fclose(file);
	return (uint64) pages * sysconf(_SC_PAGESIZE);
}

static void
set_limit(int kilobytes)
{
	static bool measured;
	struct rlimit limit;

	if (!measured && kilobytes != NO_LIMIT)
	{
		baseline = getrlimit(RLIMIT_DATA, &original) == 0 ? data_size() : 0;
		measured = true;
	}
	if (baseline == 0)
		return;

	limit = original;
	if (kilobytes != NO_LIMIT)
		limit.rlim_cur = Min(original.rlim_cur, baseline + (uint64) kilobytes * 1024);

	/* This cannot fail, as the soft limit never rises above what it was. */
	(void) setrlimit(RLIMIT_DATA, &limit);
}

void
limit_memory(int kilobytes)
{
	if (likely(kilobytes == wanted_kb))
		return;
	wanted_kb = kilobytes;
	if (!lifted)
		set_limit(kilobytes);
}

pg_attribute_always_inline bool
allocation_failed(void)
{
	return unlikely(errno == ENOMEM) && wanted_kb != NO_LIMIT && baseline != 0 &&
		   !heap_is_hemmed_in();
}

pg_attribute_always_inline void
check_allocations(void)
{
	if (unlikely(allocation_failed()))
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
}

bool
lift_memory_limit(void)
{
	if (lifted || wanted_kb == NO_LIMIT)
		return false;
	lifted = true;
	set_limit(NO_LIMIT);
	return true;
}

void
restore_memory_limit(void)
{
	if (likely(!lifted))
		return;
	lifted = false;
	set_limit(wanted_kb);
}

void
report_memory_limit_support(void)
{
	if (obstacle())
		ereport(LOG, errmsg("guard: guard.max_memory is not enforced: %s", obstacle()));
}
