/*
 * written_date.h
 *		Reads a year, a month or a day from a constant.
 */
#ifndef GUARD_WRITTEN_DATE_H
#define GUARD_WRITTEN_DATE_H

typedef enum DateGrain
{
	GRAIN_YEAR,
	GRAIN_MONTH,
	GRAIN_DAY
} DateGrain;

typedef struct WrittenDate
{
	DateGrain grain;
	bool is_padded;		   /* its month and day have two digits each */
	const char *first_day; /* both are palloc'd literals, as in '2025-03-01' */
	const char *day_after;
} WrittenDate;

/*
 * Takes 2025, 2025-03, 2025-03-01, the same with "/", 202503 and 20250301.  False for
 * any other text, an unlikely year or a day that does not exist.  Reads no catalog.
 */
extern bool read_written_date(const char *text, WrittenDate *date);

#endif /* GUARD_WRITTEN_DATE_H */
