/*
 * mask.c
 *		The built-in masks.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "common/hmac.h"
#include "common/sha2.h"
#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "base/compat.h"
#include "base/date_type.h"
#include "base/lexer.h"
#include "base/mask.h"

#define STARS "***"
#define SHOWN_CHARACTERS 4
#define PSEUDONYM_BYTES UUID_LEN

/* RFC 9562 leaves this version to applications, so it tells a pseudonym from most real UUIDs. */
#define UUID_VERSION 8

static const char *const labels[] = {
	[MASK_NULL] = "null", [MASK_EMAIL] = "email", [MASK_LAST4] = "last4",
	[MASK_YEAR] = "year", [MASK_HASH] = "hash",	  [MASK_EXPRESSION] = "custom"};

MaskKind
mask_kind_of(const char *mask)
{
	MaskKind kind = MASK_NULL;

	while (kind < MASK_EXPRESSION && pg_strcasecmp(mask, labels[kind]) != 0)
		kind++;
	return kind;
}

const char *
mask_label(MaskKind kind)
{
	return labels[kind];
}

static bool
is_text_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID ||
		   (TypeCategory(type) == TYPCATEGORY_STRING && IsBinaryCoercible(type, TEXTOID));
}

const char *
types_for_mask(MaskKind kind, Oid type)
{
	switch (kind)
	{
		case MASK_EMAIL:
		case MASK_LAST4:
			return is_text_type(type) ? NULL : "text";
		case MASK_HASH:
			return type == UUIDOID || is_text_type(type) ? NULL : "text or uuid";
		case MASK_YEAR:
			return is_date_type(type) ? NULL : "a date or timestamp";
		default:
			return NULL;
	}
}

/* Without the padding of a char(n). */
static char *
string_of(Oid type, Datum value)
{
	return TextDatumGetCString(type == BPCHAROID ? DirectFunctionCall1(rtrim1, value) : value);
}

/* SQL_ASCII often holds UTF-8, and half a character would fail the whole query. */
static int
encoding_of(const char *string)
{
	if (GetDatabaseEncoding() == PG_SQL_ASCII &&
		pg_verify_mbstr(PG_UTF8, string, (int) strlen(string), true))
		return PG_UTF8;
	return GetDatabaseEncoding();
}

static int
count_characters(const char *string)
{
	int encoding = encoding_of(string);
	int count = 0;

	for (; *string; string += pg_encoding_mblen_bounded(encoding, string))
		count++;
	return count;
}

static int
bytes_in_characters(const char *string, int count)
{
	int encoding = encoding_of(string);
	int bytes = 0;

	while (count-- > 0)
		bytes += pg_encoding_mblen_bounded(encoding, string + bytes);
	return bytes;
}

/* Only what looks like a domain is kept, since the text may go on after the address. */
static char *
mask_email(const char *address)
{
	const char *at = strrchr(address, '@');
	const char *end;

	if (!at)
		return STARS;
	for (end = at + 1; is_word_char(*end) || *end == '.' || *end == '-'; end++)
		;
	return psprintf("%.*s" STARS "%.*s", at == address ? 0 : bytes_in_characters(address, 1),
					address, (int) (end - at), at);
}

static char *
mask_last4(const char *string)
{
	int hidden = count_characters(string) - SHOWN_CHARACTERS;

	return hidden > 0 ? psprintf(STARS "%s", string + bytes_in_characters(string, hidden)) : STARS;
}

/*
 * An instant's year is that in UTC.  In the session's own time zone, an agent could
 * move New Year about, and so find the day and hour.
 */
static Datum
mask_year(Oid type, Datum value)
{
	Datum start = type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value;

	start = DirectFunctionCall2(timestamp_trunc, CStringGetTextDatum("year"), start);
	if (type == TIMESTAMPOID)
		return start;
	return DirectFunctionCall1(type == DATEOID ? timestamp_date : timestamp_timestamptz, start);
}

static uint8 *
pseudonym_of(const void *bytes, size_t length, const bytea *key)
{
	uint8 *digest = palloc(PG_SHA256_DIGEST_LENGTH);
	pg_hmac_ctx *hmac = pg_hmac_create(PG_SHA256);
	bool failed =
		!hmac || pg_hmac_init(hmac, (const uint8 *) VARDATA_ANY(key), VARSIZE_ANY_EXHDR(key)) < 0 ||
		pg_hmac_update(hmac, bytes, length) < 0 ||
		pg_hmac_final(hmac, digest, PG_SHA256_DIGEST_LENGTH) < 0;

	pg_hmac_free(hmac);
	if (failed)
		elog(ERROR, "could not compute a pseudonym");
	return digest;
}

static Datum
hash_uuid(const pg_uuid_t *uuid, const bytea *key)
{
	uint8 *bytes = pseudonym_of(uuid->data, UUID_LEN, key);

	bytes[6] = (bytes[6] & 0x0f) | (UUID_VERSION << 4);
	bytes[8] = (bytes[8] & 0x3f) | 0x80;
	return PointerGetDatum(bytes);
}

static char *
hash_text(Oid type, const char *string, const bytea *key)
{
	char *hex = palloc0(2 * PSEUDONYM_BYTES + 1);

	/* The one well-known further type is citext, whose equal values differ in case. */
	if (type != TEXTOID && type != VARCHAROID && type != BPCHAROID)
		string = str_tolower(string, strlen(string), DEFAULT_COLLATION_OID);
	hex_encode((char *) pseudonym_of(string, strlen(string), key), PSEUDONYM_BYTES, hex);
	return hex;
}

Datum
mask_value(MaskKind kind, Oid type, Datum value, const bytea *key)
{
	switch (kind)
	{
		case MASK_EMAIL:
			return CStringGetTextDatum(mask_email(string_of(type, value)));
		case MASK_LAST4:
			return CStringGetTextDatum(mask_last4(string_of(type, value)));
		case MASK_YEAR:
			return mask_year(type, value);
		case MASK_HASH:
			if (type == UUIDOID)
				return hash_uuid(DatumGetUUIDP(value), key);
			return CStringGetTextDatum(hash_text(type, string_of(type, value), key));
		default:
			elog(ERROR, "the mask %s has no function", mask_label(kind));
	}
}

static bool
could_be_masked_text(MaskKind kind, const char *string)
{
	size_t length = strlen(string);

	if (kind == MASK_HASH)
		return length == 2 * PSEUDONYM_BYTES && strspn(string, "0123456789abcdefABCDEF") == length;
	if (strcmp(string, STARS) == 0)
		return true;
	if (kind == MASK_LAST4)
		return strncmp(string, STARS, strlen(STARS)) == 0 &&
			   count_characters(string) == strlen(STARS) + SHOWN_CHARACTERS;
	return strstr(string, STARS "@") != NULL;
}

bool
mask_could_give(MaskKind kind, Oid type, Datum value)
{
	if (kind == MASK_NULL)
		return false;
	if (kind == MASK_EXPRESSION || types_for_mask(kind, type))
		return true;
	if (type == UUIDOID)
		return DatumGetUUIDP(value)->data[6] >> 4 == UUID_VERSION;
	if (kind != MASK_YEAR)
		return could_be_masked_text(kind, string_of(type, value));

	if (type != TIMESTAMPOID)
		value =
			DirectFunctionCall1(type == DATEOID ? date_timestamp : timestamptz_timestamp, value);
	return DatumGetTimestamp(mask_year(TIMESTAMPOID, value)) == DatumGetTimestamp(value);
}
