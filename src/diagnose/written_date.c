/*
 * written_date.c
 *		Reads a year, a month or a day from a constant.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "diagnose/written_date.h"

#define FIRST_YEAR 1800
#define LAST_YEAR 2200

/* Moves the text past so many digits at most, and returns their value; -1 if there is none. */
static int
take_number(const char **text, int digits)
{
	int number = -1;

	for (; digits > 0 && isdigit((unsigned char) **text); digits--)
		number = Max(number, 0) * 10 + (*(*text)++ - '0');
	return number;
}

static const char *
date_literal(int julian_day)
{
	int year;
	int month;
	int day;

	j2date(julian_day, &year, &month, &day);
	return psprintf("'%04d-%02d-%02d'", year, month, day);
}

bool
read_written_date(const char *text, WrittenDate *date)
{
	bool is_compact = !strpbrk(text, "-/");
	size_t length = strlen(text);
	int fields[] = {[GRAIN_YEAR] = 0, [GRAIN_MONTH] = 1, [GRAIN_DAY] = 1};
	int last = GRAIN_YEAR;

	if (is_compact && length % 2 != 0)
		return false;
	fields[GRAIN_YEAR] = take_number(&text, 4);
	while (*text && last < GRAIN_DAY && (is_compact || strchr("-/", *text)))
	{
		text += !is_compact;
		fields[++last] = take_number(&text, 2);
	}
	if (*text || fields[GRAIN_YEAR] < FIRST_YEAR || fields[GRAIN_YEAR] > LAST_YEAR ||
		fields[GRAIN_MONTH] < 1 || fields[GRAIN_MONTH] > MONTHS_PER_YEAR || fields[GRAIN_DAY] < 1 ||
		fields[GRAIN_DAY] > day_tab[isleap(fields[GRAIN_YEAR])][fields[GRAIN_MONTH] - 1])
		return false;

	date->grain = last;
	date->is_padded = is_compact || length == strlen("YYYY") + last * strlen("-MM");
	date->first_day = date_literal(date2j(fields[0], fields[1], fields[2]));

	/* date2j() carries a thirteenth month or a thirty-second day over. */
	fields[last]++;
	date->day_after = date_literal(date2j(fields[0], fields[1], fields[2]));
	return true;
}
