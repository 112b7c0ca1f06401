/*
 * numbers.c
 *		Knows the numbers of documents, cards, accounts and phones, by layout and check digits.
 */
#include "postgres.h"

#include "scan/patterns.h"

#define CPF_LENGTH 11
#define CNPJ_LENGTH 14
#define MAX_IBAN_LENGTH 34

/* How far before a number its label may stand, as in "CPF no. 52998224725". */
#define LABEL_REACH 16

typedef struct Layout
{
	const char *form; /* "9" is a digit, "A" a digit or a capital, "_" a space, dash or dot */
	DataKind kind;
	Sign sign;
	bool (*is_valid)(const char *digits);
	const char *label; /* makes a weak sign sure */
} Layout;

static bool
is_one_digit_repeated(const char *digits)
{
	return strncmp(digits, digits + 1, strlen(digits) - 1) == 0;
}

/* The last two are check digits modulo 11, with weights from 2 to "top", right to left. */
static bool
has_check_digits(const char *digits, int length, int top)
{
	for (int check = length - 2; check < length; check++)
	{
		int sum = 0;

		for (int i = 0; i < check; i++)
			sum += (digits[check - 1 - i] - '0') * (2 + i % (top - 1));
		if (digits[check] - '0' != sum * 10 % 11 % 10)
			return false;
	}
	return !is_one_digit_repeated(digits);
}

static bool
is_cpf(const char *digits)
{
	return has_check_digits(digits, CPF_LENGTH, 11);
}

/* A letter counts as its distance from "0" in ASCII. */
static bool
is_cnpj(const char *digits)
{
	return has_check_digits(digits, CNPJ_LENGTH, 9);
}

/* An issuer's first digits, and Luhn's check. */
static bool
is_card(const char *digits)
{
	int length = (int) strlen(digits);
	int sum = 0;

	if (length < 16 ? digits[0] != '3' || !strchr(length == 15 ? "47" : "068", digits[1])
					: !strchr("3456", digits[0]) && (digits[0] != '2' || digits[1] < '2'))
		return false;
	for (int i = 0; i < length; i++)
	{
		int digit = (digits[length - 1 - i] - '0') * (1 + i % 2);

		sum += digit / 10 + digit % 10;
	}
	return sum % 10 == 0;
}

static bool
is_ssn(const char *digits)
{
	return digits[0] != '9' && strncmp(digits, "000", 3) != 0 && strncmp(digits, "666", 3) != 0 &&
		   strncmp(digits + 3, "00", 2) != 0 && strcmp(digits + 5, "0000") != 0;
}

/* Brazil's: an area code, and a number that begins with 9. */
static bool
is_mobile(const char *digits)
{
	return digits[0] != '0' && digits[1] != '0' && digits[2] == '9';
}

static bool
has_area_code(const char *digits)
{
	return digits[0] >= '2';
}

static const Layout layouts[] = {
	{"999.999.999-99", DATA_CPF, SIGN_SURE, is_cpf},
	{"999999999-99", DATA_CPF, SIGN_WEAK, is_cpf, "cpf"},
	{"99999999999", DATA_CPF, SIGN_WEAK, is_cpf, "cpf"},
	{"AA.AAA.AAA/AAAA-99", DATA_CNPJ, SIGN_SURE, is_cnpj},
	{"AAAAAAAAAAAA99", DATA_CNPJ, SIGN_WEAK, is_cnpj, "cnpj"},
	{"9999_9999_9999_9999", DATA_CARD, SIGN_WEAK, is_card, "car"},
	{"9999_999999_99999", DATA_CARD, SIGN_WEAK, is_card, "car"},
	{"9999999999999999", DATA_CARD, SIGN_WEAK, is_card, "car"},
	{"999999999999999", DATA_CARD, SIGN_WEAK, is_card, "car"},
	{"99999999999999", DATA_CARD, SIGN_WEAK, is_card, "car"},
	{"999-99-9999", DATA_SSN, SIGN_WEAK, is_ssn, "ssn"},
	{"(99) 99999_9999", DATA_PHONE, SIGN_SURE},
	{"(99)99999_9999", DATA_PHONE, SIGN_SURE},
	{"(99) 999999999", DATA_PHONE, SIGN_SURE},
	{"(99) 9999_9999", DATA_PHONE, SIGN_SURE},
	{"(99)9999_9999", DATA_PHONE, SIGN_SURE},
	{"(999) 999_9999", DATA_PHONE, SIGN_SURE},
	{"(999)999_9999", DATA_PHONE, SIGN_SURE},
	{"99_99999-9999", DATA_PHONE, SIGN_SURE, is_mobile},
	{"999_999_9999", DATA_PHONE, SIGN_WEAK, has_area_code, "phone"},
	{"99999999999", DATA_PHONE, SIGN_WEAK, is_mobile, "tel"},
};

/* Whether the text goes on as a longer code or a fraction, in the direction of "step". */
static bool
goes_on(const char *next, int step)
{
	return is_alphanumeric(*next) || ((*next == '-' || *next == '.') && is_digit(next[step]));
}

/* Whether the text begins with the form.  If so, "digits" has it without its separators. */
static bool
has_form(const char *text, const char *form, char *digits)
{
	for (; *form; form++, text++)
		if (*form == '9' || *form == 'A')
		{
			if (!is_digit(*text) && !(*form == 'A' && is_capital(*text)))
				return false;
			*digits++ = *text;
		}
		else if (*form == '_' ? *text != ' ' && *text != '-' && *text != '.' : *text != *form)
			return false;
	*digits = '\0';
	return !goes_on(text, 1);
}

static bool
has_label(const Spot *spot, const char *label)
{
	for (int back = 1; label && back <= Min(LABEL_REACH, spot->at - spot->text); back++)
		if (pg_strncasecmp(spot->at - back, label, strlen(label)) == 0)
			return true;
	return false;
}

/* Bare digits fit several layouts, and each keeps its own count. */
static int
match_layouts(const Spot *spot)
{
	int matched = 0;

	for (const Layout *layout = layouts; layout < layouts + lengthof(layouts); layout++)
	{
		char digits[MAX_IBAN_LENGTH];
		Sign sign = layout->sign;
		int length;

		if (!has_form(spot->at, layout->form, digits))
			continue;
		if (layout->is_valid && !layout->is_valid(digits))
			sign = SIGN_MISS;
		else if (has_label(spot, layout->label))
			sign = SIGN_SURE;
		length = note_match(spot, layout->kind, sign, (int) strlen(layout->form));
		matched = Max(matched, length);
	}
	return matched;
}

/* "+", and 10 to 15 digits in any groups. */
static int
match_international_phone(const Spot *spot)
{
	const char *at = spot->at;
	int digits = 0;
	int length = 0;

	if (!is_digit(at[1]) || at[1] == '0' || (at > spot->text && is_alphanumeric(at[-1])))
		return 0;
	for (int i = 1; at[i] && i - length <= 3 && digits <= 15; i++)
		if (is_digit(at[i]))
		{
			digits++;
			length = i + 1;
		}
		else if (!strchr(" -()", at[i]))
			break;
	if (digits < 10 || digits > 15 || goes_on(at + length, 1))
		return 0;
	return note_match(spot, DATA_PHONE, SIGN_SURE, length);
}

static int
add_modulo_97(int remainder, char c)
{
	return (is_digit(c) ? remainder * 10 + c - '0' : remainder * 100 + c - 'A' + 10) % 97;
}

/* A country, two check digits and the account, in one piece or in groups of four. */
static int
match_iban(const Spot *spot)
{
	const char *at = spot->at;
	int remainder = 0;
	int count = 4;
	int length = 4;

	if (!is_capital(at[0]) || !is_capital(at[1]) || !is_digit(at[2]) || !is_digit(at[3]))
		return 0;
	while (count < MAX_IBAN_LENGTH)
	{
		int whole;

		if (at[length] == ' ' && count % 4 == 0)
			length++;
		if (!is_digit(at[length]) && !is_capital(at[length]))
			break;
		whole = remainder = add_modulo_97(remainder, at[length++]);
		if (++count < 15 || is_alphanumeric(at[length]))
			continue;
		for (int i = 0; i < 4; i++)
			whole = add_modulo_97(whole, at[i]);
		if (whole == 1)
			return note_match(spot, DATA_IBAN, has_label(spot, "iban") ? SIGN_SURE : SIGN_WEAK,
							  length);
	}
	return count < 15 ? 0 : note_match(spot, DATA_IBAN, SIGN_MISS, length);
}

int
match_number(const Spot *spot)
{
	const char *at = spot->at;
	int length;

	if (*at == '+')
		return match_international_phone(spot);
	if (!is_digit(*at) && !is_capital(*at) && *at != '(')
		return 0;
	if (at - spot->text >= 2 && goes_on(at - 1, -1))
		return 0;
	length = match_iban(spot);
	return length > 0 ? length : match_layouts(spot);
}

/* Puts back up to two leading zeros, which a numeric column has lost. */
static void
examine_padded(Tally *tally, const char *digits, DataKind kind, int full_length,
			   bool (*is_valid)(const char *digits))
{
	int length = (int) strlen(digits);
	char padded[CNPJ_LENGTH + 1] = "00";

	if (length > full_length || length < full_length - 2)
		return;
	strlcpy(padded + full_length - length, digits, length + 1);
	note_sign(tally, kind, is_valid(padded) ? SIGN_WEAK : SIGN_MISS, digits, length);
}

void
examine_integer(Tally *tally, const char *digits)
{
	int length = (int) strlen(digits);

	examine_padded(tally, digits, DATA_CPF, CPF_LENGTH, is_cpf);
	examine_padded(tally, digits, DATA_CNPJ, CNPJ_LENGTH, is_cnpj);
	if (length >= 14 && length <= 16)
		note_sign(tally, DATA_CARD, is_card(digits) ? SIGN_WEAK : SIGN_MISS, digits, length);
}
