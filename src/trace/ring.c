/*
 * ring.c
 *		The trace ring: records of varying length in shared memory.
 *
 * Locking: a writer holds the area's lock exclusively for one memcpy().  A
 * reader holds it shared while it copies out one batch of whole records, so it
 * neither stalls a query for long nor sees half a record.
 *
 * Positions count bytes since the start and never wrap, so a reader can tell
 * when the writers have overtaken it.  An entry is its length, its Figures,
 * its texts, and then each item of its lists after a tag.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/problem.h"
#include "base/settings.h"
#include "base/text.h"
#include "trace/record.h"

#define MAX_QUERY_BYTES 8192
#define MAX_MESSAGE_BYTES 1500

/* Half of the smallest ring.  The texts always fit; the lists end where it is full. */
#define MAX_ENTRY_BYTES (32 * 1024)

/* Any other tag is a ProblemCode. */
enum
{
	TAG_RELATION = NUM_PROBLEM_CODES,
	TAG_SETTING, /* a name or a value, in turn */
	TAG_PARAMETER,
	TAG_NULL_PARAMETER
};

/* The entries follow it. */
typedef struct Ring
{
	uint64 oldest;
	uint64 end;
	uint64 dropped;
} Ring;

#define ring ((Ring *) ring_area.memory)
#define entries ((char *) (ring + 1))
#define capacity ((size_t) guard_trace_kb * 1024)

static Size
ring_size(void)
{
	return add_size(sizeof(Ring), capacity);
}

SharedArea ring_area = {"guard trace", ring_size};

static void
copy_in(uint64 position, const char *from, size_t length)
{
	size_t offset = position % capacity;
	size_t first = Min(length, capacity - offset);

	memcpy(entries + offset, from, first);
	if (unlikely(first < length))
		memcpy(entries, from + first, length - first);
}

static void
copy_out(void *to, uint64 position, size_t length)
{
	size_t offset = position % capacity;
	size_t first = Min(length, capacity - offset);

	memcpy(to, entries + offset, first);
	if (unlikely(first < length))
		memcpy((char *) to + first, entries, length - first);
}

static uint32
length_at(uint64 position)
{
	uint32 length;

	copy_out(&length, position, sizeof(length));
	return length;
}

/*
 * pg_mbcliplen() reads from the start, so start it at the last ASCII byte.  In a
 * server encoding, that is never part of another character.
 */
static int
boundary_before(const char *text, int limit)
{
	int start = limit;

	while (start > 0 && IS_HIGHBIT_SET(text[start]))
		start--;
	return start + pg_mbcliplen(text + start, limit - start + 1, limit - start);
}

/* Returns the end of what it wrote. */
static inline char *
pack_text(char *to, const char *text, int max_bytes)
{
	int length;

	if (!text[0])
	{
		*to = '\0';
		return to + 1;
	}
	length = (int) strnlen(text, max_bytes + 1);

	if (likely(length <= max_bytes))
	{
		memcpy(to, text, length + 1);
		return to + length + 1;
	}
	length = boundary_before(text, max_bytes - (int) strlen(CUT_MARK));
	memcpy(to, text, length);
	memcpy(to + length, CUT_MARK, sizeof(CUT_MARK));
	return to + length + sizeof(CUT_MARK);
}

static char *
pack_item(char *to, const char *entry, int tag, const char *name)
{
	if (to - entry + MAX_NAME_BYTES + 2 > MAX_ENTRY_BYTES)
		return to;
	*to++ = (char) tag;
	return pack_text(to, name ? name : "", MAX_NAME_BYTES);
}

/* Where they do not all fit, a mark follows the last that does. */
static char *
pack_parameters(char *to, const char *entry, List *parameters)
{
	ListCell *cell;

	foreach(cell, parameters)
	{
		if (to - entry + 2 * (MAX_NAME_BYTES + 2) > MAX_ENTRY_BYTES)
			return pack_item(to, entry, TAG_PARAMETER, CUT_MARK);
		to = pack_item(to, entry, lfirst(cell) ? TAG_PARAMETER : TAG_NULL_PARAMETER, lfirst(cell));
	}
	return to;
}

void
append_to_ring(const Record *record)
{
	static char entry[MAX_ENTRY_BYTES];
	char *end = entry + sizeof(uint32) + sizeof(Figures);
	uint32 length;
	ListCell *cell;

	memcpy(entry + sizeof(uint32), &record->figures, sizeof(Figures));
	for (int i = 0; i < TEXT_QUERY; i++)
		end = pack_text(end, record->texts[i], MAX_NAME_BYTES);
	end = pack_text(end, record->texts[TEXT_QUERY], MAX_QUERY_BYTES);
	end = pack_text(end, record->texts[TEXT_MESSAGE], MAX_MESSAGE_BYTES);
	foreach(cell, record->problems)
		end = pack_item(end, entry, ((Problem *) lfirst(cell))->code,
						((Problem *) lfirst(cell))->object);
	foreach(cell, record->relations)
		end = pack_item(end, entry, TAG_RELATION, lfirst(cell));
	foreach(cell, record->settings)
		end = pack_item(end, entry, TAG_SETTING, lfirst(cell));
	if (unlikely(record->parameters))
		end = pack_parameters(end, entry, record->parameters);
	length = end - entry;
	memcpy(entry, &length, sizeof(length));

	LWLockAcquire(ring_area.lock, LW_EXCLUSIVE);
	while (ring->end + length - ring->oldest > capacity)
	{
		ring->oldest += length_at(ring->oldest);
		ring->dropped++;
	}
	copy_in(ring->end, entry, length);
	ring->end += length;
	LWLockRelease(ring_area.lock);
}

/* The record points into the entry.  Returns the next entry. */
static char *
unpack(char *entry, Record *record)
{
	char *next = entry + sizeof(uint32) + sizeof(Figures);
	uint32 length;

	memcpy(&length, entry, sizeof(length));
	memcpy(&record->figures, entry + sizeof(uint32), sizeof(Figures));
	for (int i = 0; i < NUM_TEXTS; i++, next += strlen(next) + 1)
		record->texts[i] = next;

	for (; next < entry + length; next += strlen(next + 1) + 2)
		if (*next == TAG_RELATION)
			record->relations = lappend(record->relations, next + 1);
		else if (*next == TAG_SETTING)
			record->settings = lappend(record->settings, next + 1);
		else if (*next == TAG_PARAMETER || *next == TAG_NULL_PARAMETER)
			record->parameters =
				lappend(record->parameters, *next == TAG_PARAMETER ? next + 1 : NULL);
		else
			add_problem(&record->problems, (ProblemCode) *next, next[1] ? next + 1 : NULL, -1, NULL,
						NULL);
	return next;
}

/* Copies whole entries from *position on, skipping any that are gone.  Returns their size. */
static size_t
copy_batch(char *batch, uint64 *position, uint64 end)
{
	uint64 start;

	LWLockAcquire(ring_area.lock, LW_SHARED);
	start = *position = Max(*position, ring->oldest);
	while (*position < end && *position - start + length_at(*position) <= MAX_ENTRY_BYTES)
		*position += length_at(*position);
	copy_out(batch, start, *position - start);
	LWLockRelease(ring_area.lock);
	return *position - start;
}

static Ring
ring_counters(void)
{
	Ring counters;

	LWLockAcquire(ring_area.lock, LW_SHARED);
	counters = *ring;
	LWLockRelease(ring_area.lock);
	return counters;
}

void
read_ring(void (*visit)(const Record *record, void *arg), void *arg)
{
	char *batch = palloc(MAX_ENTRY_BYTES);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "guard trace", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	uint64 end = ring_counters().end;

	for (uint64 position = 0; position < end; MemoryContextReset(scratch))
	{
		size_t size = copy_batch(batch, &position, end);

		for (char *entry = batch; entry < batch + size;)
		{
			Record record = {0};

			entry = unpack(entry, &record);
			visit(&record, arg);
		}
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

uint64
records_dropped(void)
{
	return ring_counters().dropped;
}

void
empty_ring(void)
{
	LWLockAcquire(ring_area.lock, LW_EXCLUSIVE);
	ring->oldest = ring->end;
	ring->dropped = 0;
	LWLockRelease(ring_area.lock);
}
