/*
 * text_habits.c
 *		What comes wrapped round SQL, and other dialects' syntax.
 *
 * habit_text.h explains the kinds and the fields.  Fixes are given in the order of
 * the rows, and the slips must come last.
 */
#include "postgres.h"

#include "diagnose/habit_text.h"

/* clang-format off */

/* The first words of a query.  Without the bound, looking ahead would take quadratic time. */
#define SQL_START "[\\s(]{0,24}(?:select|explain|with\\s+(?:recursive\\s+)?\\S+\\s+as)\\M"

/* Keywords that may follow a value, and so show that the word before is a name */
#define AFTER_VALUE \
	"(?:from|as|and|or|is|in|not|like|between|when|then|else|end|where|on|join|left|group|order|" \
	"having|limit|union|using|asc|desc)\\M"

/* What has been matched does not end in a keyword after which a value begins */
#define NO_KEYWORD "(?<!\\m(?:select|distinct|where|and|or|not|on|by|as|when|then|else|from|join|having))"

#define ARGUMENT "(?:[^(),]|\\((?:[^()]|\\([^()]*\\))*\\))*"
#define SIZED_TYPE "(?:(?:var)?char|decimal|numeric)\\s*\\([0-9, ]+\\)"

const TextHabit text_habits[] = {
	/* Wrappers, from the outside in */
	{HABIT_WRAPPER, "</", "^.*</(?:think|thinking|reasoning|thought|analysis)>",
	 "remove the reasoning and its tags, and send only the SQL"},
	{HABIT_WRAPPER, "```", "^.*?```[a-z]*\\s*(?=" SQL_START "|[{#]|--|/\\*)",
	 "remove the Markdown code fence (```) and any prose, and send only the SQL"},
	{HABIT_WRAPPER, ":", "^[\\s*#]*\\w+(?:[ _]\\w+)?\\**:[\\s*]*(?=[`\"'{<]|" SQL_START ")",
	 "remove the label before the query, and send only the SQL"},
	{HABIT_WRAPPER, "sql|=>|=#", "^\\s*(?:(?:postgre|pg)?sql>?|\\w+=[>#])\\s+(?=" SQL_START ")",
	 "remove the word before the query, and send only the SQL"},
	{HABIT_WRAPPER, "{", "^\\s*\\[?\\s*\\{(?:.*?\"(" SQL_START "(?:[^\"\\\\]|\\\\.)*))?.*",
	 "send the SQL itself, not JSON that holds it"},
	{HABIT_WRAPPER, "select|with", "(?c)^\\s*[A-Z][a-z']*[ ,!].*?[:.!?]\\s+(?=SELECT\\M|WITH\\M|select\\M)",
	 "remove the prose, and send only the SQL"},
	{HABIT_WRAPPER, "<|[", "^(?:\\s*(?:<[^<>]+>|\\[[a-z]+\\]))+(?=" SQL_START ")",
	 "remove the tags round the query, and send only the SQL"},
	{HABIT_WRAPPER, "\"|'", "^\\s*[\\w.]+\\s*[(=]\\s*(?:\\w+\\s*=\\s*)?f?[\"']+(" SQL_START ".*[^\"'])[\"']+[\\s);]*$",
	 "send the SQL itself, not the code that holds it"},
	{HABIT_WRAPPER, "\"|'|`", "^\\s*\\[?(?:\"+|'+|`+)(" SQL_START ".*[^\"'`])[\"'`]+[]\\s;.]*$",
	 "remove the quotes or backticks round the whole query"},
	{HABIT_WRAPPER, "select",
	 "^\\s*?(?:[^a-z\\s(;#\\u00a0\\u200b\\ufeff\\uff21-\\uff5a]|##|\\([\"']|[a-z][a-z " ",']*:(?!:)).*?\\m(?="
	 SQL_START ")",
	 "remove what surrounds the query, and send only the SQL"},

	/* Trailers */
	{HABIT_TRAILER, "```", "```", "remove the Markdown code fence (```) and any prose, and send only the SQL"},
	{HABIT_TRAILER, "<|[/", "</[a-z_]+>|<\\|[a-z_]+\\|>|\\[/[a-z]+\\]",
	 "remove the tags round the query, and send only the SQL"},
	{HABIT_TRAILER, ":",
	 "(?:;\\s*[\\w*][\\w *]*|\\n[\\s*]*(?:sql ?result|result|answer|observation|explanation|" "output)\\**):(?!:)",
	 "remove what follows the query, and send only the SQL"},
	{HABIT_TRAILER, "go|/|\\g|`", "(?:\\n\\s*(?:go|/)|\\\\g|(?<=^[^`]*)`)\\s*$",
	 "remove what follows the query, and send only the SQL"},
	{HABIT_TRAILER, "this |the |these ", "(?c)[;\\n]\\s*(?:This|The|These) [a-z]",
	 "remove the prose, and send only the SQL"},

	/* Escapes */
	{HABIT_MARKUP, "\\", "\\\\[]_*#<>%().[-]", "remove the Markdown escapes: write _ and * without a backslash"},
	{HABIT_MARKUP, "\\", "(?<!^\\s*)\\\\[nrt]", "write real line breaks or spaces, not \\n"},
	{HABIT_MARKUP, "\\", "\\\\[\"']", "remove the backslash before each quote"},
	{HABIT_MARKUP, "\\u", "\\\\u[0-9a-f]{4}",
	 "write the characters themselves, such as > for \\u003e and < for \\u003c"},
	{HABIT_MARKUP, "\\", "\\\\[ \\t]*[\\r\\n]", "remove the backslash that ends a line"},
	{HABIT_MARKUP, "&", "&(?:gt|lt|amp|quot|apos|nbsp|#x?[0-9]+);",
	 "write the characters themselves, such as > for &gt; and < for &lt;"},
	{HABIT_MARKUP, "%20", "\\mselect%20", "undo the URL encoding: write a space for %20"},
	{HABIT_MARKUP, "\"\"", "(?<!\")\"\"\\w[^\"]*\"\"", "quote a name with one double quote on each side"},

	/* Quotes */
	{HABIT_MARKUP, "`", "\\m(?:from|join)\\s+`[\\w-]+(?:\\.[\\w-]+)+`",
	 "write a dotted name without its backticks, as schema.table"},
	{HABIT_MARKUP, "`", "^[^`]*(?:`[^`]*`[^`]*)*`(?![\\w-]+(?:\\.[\\w-]+)+`)[^`]+`",
	 "quote names with double quotes, not backticks"},
	{HABIT_SYNTAX, "[", "(?:\\m(?:select|distinct|from|join|by|as|where|and|or|on|when|top\\s+[0-9]+)\\s+|"
	 "(?<!\\]\\s*)[,.(=]\\s*|\\]\\.)\\[[a-z_][^],]*\\]",
	 "quote names with double quotes, not square brackets"},
	{HABIT_SYNTAX, "'", "(?<!\\m(?:delimiter|null|quote|escape)\\s+)\\mas\\s+'",
	 "quote an alias with double quotes, not single ones"},

	/* Characters that look like others, or like nothing */
	{HABIT_MARKUP, NON_ASCII, "[\\u2018\\u2019\\u201c\\u201d\\u201e\\uff02\\uff07]",
	 "use straight quotes (' and \"), not typographic ones"},
	{HABIT_MARKUP, NON_ASCII, "[\\u00a0\\u2000-\\u200f\\u2028\\u2029\\u202f\\u2060\\u3000\\ufeff]",
	 "the text has non-breaking or invisible characters, so retype it with plain spaces"},
	{HABIT_MARKUP, NON_ASCII, "[\\u3002\\uff0a\\uff0c\\uff0e\\uff1b-\\uff1e]",
	 "write ASCII characters, such as , ; ( ) and =, not their full-width forms"},
	{HABIT_MISREAD, NON_ASCII, "(?:^|\\w+\\s*|[\\s(*'\"])[\\u3001\\uff01-\\uff5e]+",
	 "write ASCII characters, such as , ; ( ) and =, not their full-width forms"},
	{HABIT_MARKUP, NON_ASCII, "[\\u2260\\u2264\\u2265]", "write >=, <= and <> in ASCII"},
	{HABIT_MARKUP, NON_ASCII, "[\\u00d7\\u00f7\\u2013\\u2014\\u2212]", "write -, * and / in ASCII"},

	/* Comments and placeholders */
	{HABIT_MISREAD, "#|//", "(?:(?:^|[,;])\\s*(?:#|//)|(?:#|//)[ \\t]*[a-z]+[ \\t]+(?!" AFTER_VALUE ")[a-z])[^\\n]*",
	 "begin a comment with --"},
	{HABIT_MISREAD, "?|:|%|{|@|<|$",
	 "(?:[=<>(,]|\\m(?:select|i?like|limit|offset|between|and|in|from|join)\\s)\\s*(?:\\?(?![-|"
	 "&#])|:\\w+|%(?:\\(\\w+\\))?[sd]\\M|\\$?\\{+\\s*\\w+\\s*\\}|\\$[a-z]\\w*\\M(?!\\$)|(?<!<|"
	 "select\\s+)@[a-z]\\w*|<[a-z][a-z_ ]*>)",
	 "write the value itself in place of each placeholder, such as ?, :name or %s"},

	/* Looking for the tables */
	{HABIT_MISREAD, "show|describe|desc |pragma|exec|sp_|.tables|.schema|\\d",
	 "^\\s*(?:show\\s+(?:(?:full|all|extended|terse)\\s+)?(?:tables?|columns|fields|databases|"
	 "schemas|catalogs|views|index(?:es)?|keys|create)\\M|(?:desc|describe|pragma|\\.tables|"
	 "\\.schema|(?:exec\\s+)?sp_(?:help|tables|columns))\\M|\\\\d)",
	 "to see the tables and their columns, send SELECT guard.describe()"},
	{HABIT_SYNTAX, "use ", "^\\s*use\\s+\\w", "remove USE, and name each table as schema.table"},

	/* Limiting rows */
	{HABIT_SYNTAX, "percent", "\\mtop\\s*\\(?\\s*[0-9]+\\s*\\)?\\s*percent\\M",
	 "for TOP 10 PERCENT, end the query with LIMIT (SELECT ceil(count(*) * 10 / 100.0) FROM the same rows)"},
	{HABIT_SYNTAX, "ties", "\\mtop\\s*\\(?\\s*[0-9]+\\s*\\)?\\s*with\\s+ties\\M",
	 "for TOP n WITH TIES, end the query with FETCH FIRST n ROWS WITH TIES"},
	{HABIT_MISREAD, "top",
	 "\\mselect\\s+(?:distinct\\s+)?top(?:\\s+[0-9]+\\M|\\s*\\(\\s*[0-9]+\\s*\\))(?!\\s*(?:percent|"
	 "with)\\M)(?:\\s*[\\w.*]+)?",
	 "for TOP n, end the query with LIMIT n"},
	{HABIT_SYNTAX, "top", "\\mselect\\s+(?:distinct\\s+)?top[\\s(]+[0-9][^;]*\\munion\\M",
	 "in a UNION, put each SELECT that has a LIMIT in parentheses"},
	{HABIT_SYNTAX, "top", "\\mselect\\s+(?:distinct\\s+)?top[\\s(]+[0-9][^;]*\\mdesc\\M(?!\\s+nulls)",
	 "write DESC NULLS LAST, or the NULLs come first"},
	{HABIT_SYNTAX, "limit", "\\mlimit\\s+[0-9]+\\s*,", "for LIMIT a, b write LIMIT b OFFSET a"},
	{HABIT_SYNTAX, "limit", "\\mlimit\\s+[0-9]+\\s+by\\M",
	 "for LIMIT n BY x, compute row_number() OVER (PARTITION BY x ORDER BY ...) in a subquery and keep the rows up "
	 "to n"},
	{HABIT_SYNTAX, "sample", "(?:\\musing\\s+|\\m)sample\\s*\\(?\\s*[0-9]|\\mtablesample\\s*(?:\\(|"
	 "\\w+\\s*\\(\\s*[0-9.]+\\s*(?:percent|rows)\\M)",
	 "for a sample of 10 percent write TABLESAMPLE BERNOULLI (10) after the table, "
	 "and for one of 10 rows ORDER BY random() LIMIT 10"},

	/* The select list */
	{HABIT_SYNTAX, "except|exclude", "\\*\\s*(?:except\\s*\\(\\s*(?!" SQL_START ")|exclude\\M\\s*\\(?\\s*)[\\w\"]+",
	 "for * EXCEPT or * EXCLUDE, list the columns that you want"},
	{HABIT_SYNTAX, "replace|rename", "(?:\\mselect|[,.])\\s*\\*\\s*(?:replace|rename)\\M",
	 "for * REPLACE or * RENAME, list every column, each with its expression and name"},
	{HABIT_SYNTAX, "from", "^\\s*from\\s", "begin with SELECT and its columns, before FROM"},
	{HABIT_SYNTAX, ",", ",\\s*(?:(?:from|where|group\\s+by|order\\s+by|having|limit)\\M|\\))",
	 "remove the comma that ends a list"},

	/* Joins */
	{HABIT_SYNTAX, "apply", "\\m(?:cross|outer)\\s+apply\\M",
	 "for CROSS APPLY write CROSS JOIN LATERAL, and for OUTER APPLY LEFT JOIN LATERAL ... ON true"},
	{HABIT_SYNTAX, "(+|( +", "\\(\\s*\\+\\s*\\)",
	 "for FROM a, b WHERE a.x = b.y(+) write FROM a LEFT JOIN b ON a.x = b.y, "
	 "and move every condition with (+) into the ON"},
	{HABIT_SYNTAX, "semi|anti", "(?<!\\m(?:as|(?:from|join)\\s+[\\w.]+)\\s+)\\m(?:semi|anti)\\s+join\\M",
	 "for SEMI JOIN write WHERE EXISTS (SELECT ...), and for ANTI JOIN WHERE NOT EXISTS (SELECT ...)"},
	{HABIT_SYNTAX, "asof", "\\masof\\s+(?:left\\s+)?join\\M",
	 "for ASOF JOIN b ON a.t >= b.t write JOIN LATERAL (SELECT * FROM b WHERE a.t >= b.t ORDER BY b.t DESC LIMIT 1) "
	 "b ON true, with the other conditions in that WHERE"},
	{HABIT_SYNTAX, "lateral|array ", "\\mlateral\\s+view\\M|\\marray\\s+join\\M",
	 "for LATERAL VIEW explode(x) or ARRAY JOIN x write CROSS JOIN LATERAL unnest(x) AS item, "
	 "or LEFT JOIN ... ON true to keep rows with no items"},
	{HABIT_SYNTAX, "offset", "\\mwith\\s+offset\\M",
	 "for UNNEST(x) AS item WITH OFFSET write unnest(x) WITH ORDINALITY AS u(item, n), where the offset is n - 1"},
	{HABIT_SYNTAX, "connect", "\\mconnect\\s+by\\M|\\mstart\\s+with\\M",
	 "for CONNECT BY write WITH RECURSIVE, with the START WITH rows before UNION ALL and the join to them after it, "
	 "or generate_series(1, n) for LEVEL <= n"},

	/* Grouping and windows */
	{HABIT_SYNTAX, " all",
	 "\\mgroup\\s+by\\s+all\\M(?=\\s*(?:$|[;)]|(?:order|having|limit|qualify|union|asc|desc)\\M))",
	 "for GROUP BY ALL, list the columns that are not aggregated, as in GROUP BY 1, 2"},
	{HABIT_SYNTAX, " all", "\\morder\\s+by\\s+all\\M", "for ORDER BY ALL, list every column, as in ORDER BY 1, 2"},
	{HABIT_SYNTAX, "rollup|cube", "\\mwith\\s+(rollup|cube)\\M(?!\\s*(?:as\\M|\\())",
	 "for GROUP BY a, b WITH <word> write GROUP BY <word> (a, b)"},
	{HABIT_SYNTAX, "qualify", "\\mqualify\\s+(?!" AFTER_VALUE ")[\\w(]",
	 "for QUALIFY, compute the window function in a subquery and filter outside it"},
	{HABIT_SYNTAX, "ignore", "\\mlast_value\\s*\\((?:[^()]|\\([^()]*\\))*\\)?\\s*\\mignore\\s+nulls\\M",
	 "for last_value(x IGNORE NULLS) OVER w write "
	 "(array_agg(x) FILTER (WHERE x IS NOT NULL) OVER w)[count(x) OVER w]"},
	{HABIT_SYNTAX, "ignore", "\\mfirst_value\\s*\\((?:[^()]|\\([^()]*\\))*\\)?\\s*\\mignore\\s+nulls\\M",
	 "for first_value(x IGNORE NULLS) OVER w write (array_agg(x) FILTER (WHERE x IS NOT NULL) OVER w)[1]"},
	{HABIT_SYNTAX, "ignore", "\\m(?:lag|lead)\\s*\\((?:[^()]|\\([^()]*\\))*\\)?\\s*\\mignore\\s+nulls\\M",
	 "for lag(x IGNORE NULLS) OVER w write (array_agg(x) FILTER (WHERE x IS NOT NULL) OVER w)[count(x) OVER w], "
	 "with ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING in w, and for lead reverse the order"},
	{HABIT_SYNTAX, "ignore", "\\marray_agg\\s*\\((?:[^()]|\\([^()]*\\))*\\)?\\s*\\mignore\\s+nulls\\M",
	 "for array_agg(x IGNORE NULLS) write array_agg(x) FILTER (WHERE x IS NOT NULL)"},
	{HABIT_SYNTAX, "respect", "\\mrespect\\s+nulls\\M", "remove RESPECT NULLS, which is the default"},
	{HABIT_SYNTAX, "keep", "\\mkeep\\s*\\(\\s*dense_rank\\M",
	 "for max(x) KEEP (DENSE_RANK FIRST ORDER BY y) write (array_agg(x ORDER BY y, x DESC NULLS LAST))[1], "
	 "with y DESC for LAST and x ASC for min"},
	{HABIT_SYNTAX, "_agg", "\\marray_agg\\s*\\((?:[^()]|\\([^()]*\\))*\\mlimit\\s+[0-9]",
	 "for array_agg(x ORDER BY y LIMIT 2) write (array_agg(x ORDER BY y))[:2]"},
	{HABIT_SYNTAX, "separator", "\\mseparator\\s+'",
	 "for GROUP_CONCAT(x ORDER BY y SEPARATOR '-') write string_agg(x::text, '-' ORDER BY y)"},
	{HABIT_SYNTAX, "quantile", "\\mquantile\\w*\\s*\\([0-9. ]+\\)\\s*\\(",
	 "for quantile(0.9)(x) write percentile_cont(0.9) WITHIN GROUP (ORDER BY x)"},
	{HABIT_SYNTAX, "pivot", "\\mpivot\\s*\\(\\s*\\w+\\s*\\(|^\\s*pivot\\M",
	 "for PIVOT, group by the other columns and write one sum(x) FILTER (WHERE y = 'value') for each value"},
	{HABIT_SYNTAX, "unpivot", "\\munpivot\\s*\\(\\s*\\w+\\s+for\\M|^\\s*unpivot\\M",
	 "for UNPIVOT write CROSS JOIN LATERAL (VALUES ('a', a), ('b', b)) AS u(name, value) WHERE value IS NOT NULL"},

	/* Other clauses */
	{HABIT_SYNTAX, "minus", "\\mminus\\s+\\(?\\s*select\\M", "for MINUS write EXCEPT"},
	{HABIT_SYNTAX, "union", "\\munion\\s+(?:all\\s+)?by\\s+name\\M",
	 "for UNION BY NAME, list the same columns in the same order on both sides, with NULL for a missing one"},
	{HABIT_SYNTAX, "prewhere", "\\mprewhere\\M\\s*\\w*", "for PREWHERE write WHERE, and join it to any other with AND"},
	{HABIT_SYNTAX, "format|settings",
	 "\\m(?:format\\s+(?:json|csv|tsv|tabsep|pretty|vertical|markdown)\\w*\\s*(?:;|$)|" "settings\\s+\\w+\\s*=)",
	 "remove the FORMAT or SETTINGS clause"},
	{HABIT_SYNTAX, "nolock|index|option",
	 "\\(\\s*nolock\\s*\\)|\\m(?:use|force|ignore)\\s+index\\s*\\(|\\moption\\s*\\(\\s*(?:maxdop|"
	 "maxrecursion|recompile)\\M",
	 "remove the hint, such as WITH (NOLOCK) or USE INDEX"},
	{HABIT_SYNTAX, "totals", "\\mwith\\s+totals\\M(?!\\s*(?:as\\M|\\())",
	 "for GROUP BY a, b WITH TOTALS write GROUP BY GROUPING SETS ((a, b), ())"},
	{HABIT_SYNTAX, "distribute|cluster|sort ", "\\m(?:distribute|cluster|sort)\\s+by\\M",
	 "for SORT BY or CLUSTER BY write ORDER BY, and remove DISTRIBUTE BY"},
	{HABIT_SYNTAX, "@", "\\m(?:declare|set)\\s+@\\w+",
	 "there are no variables, so write the value itself where it is used"},
	{HABIT_SYNTAX, "xml", "\\mfor\\s+xml\\s+path\\M",
	 "for FOR XML PATH(''), which joins rows, write string_agg(x::text, '' ORDER BY y)"},

	/* Dates */
	{HABIT_SYNTAX, "quarter", "\\minterval\\s+(?:-?[0-9]+|'[^']*')\\s+quarter",
	 "for INTERVAL 1 QUARTER write interval '3 months'"},
	{HABIT_SYNTAX, "interval", "\\minterval\\s+-?[0-9.]+\\s+(?:year|month|week|day|hour|minute|second)",
	 "quote an interval's value, as in interval '7 days'"},
	{HABIT_SYNTAX, "interval",
	 "\\minterval\\s+-?(?:[a-z_][\\w.]*|\\w*\\((?:[^()]|\\([^()]*\\))*\\))\\s+"
	 "(year|month|week|day|hour|minute|second)s?\\M",
	 "for INTERVAL n <word> write (n) * interval '1 <word>'"},
	{HABIT_SYNTAX, "interval", "\\minterval\\s+'[^']*'\\s+(?:week|(?:year|month|week|day|hour|minute|second)s)\\M",
	 "put the unit inside the quotes, as in interval '2 weeks'"},
	{HABIT_SYNTAX, "current_|localtime", "\\m(?:current_(?:date|time|timestamp)|localtime(?:stamp)?)\\s*\\(\\s*\\)",
	 "write current_date and current_timestamp without parentheses"},
	{HABIT_SYNTAX, "time(|timestamp(",
	 "(?<!(?:::|\\mas)\\s*)\\m(timestamp|time)\\s*\\(\\s*[a-z_'\"]" ARGUMENT "\\)",
	 "for <word>(x) write x::<word>"},

	/* Operators */
	{HABIT_SYNTAX, "regexp|rlike", "\\m(?:regexp|rlike)\\s+'",
	 "match a regular expression with ~, "
	 "or with ~* to ignore case as MySQL does (Snowflake's must match the whole text, so add ^ and $), "
	 "and in it write single backslashes and \\y for \\b"},
	{HABIT_SYNTAX, "glob", "\\mglob\\s+'",
	 "for GLOB write LIKE, with % for *, _ for ? and a backslash before a real % or _, "
	 "or a regular expression with ~ for [...]"},
	{HABIT_SYNTAX, "like a", "\\mi?like\\s+(any|all)\\s*\\(\\s*'[^']*'\\s*,",
	 "give LIKE <word> an array: <word> (ARRAY['a%', 'b%'])"},
	{HABIT_SYNTAX, "unnest", "\\min\\s+unnest\\s*\\(",
	 "for x IN UNNEST(list) write x = ANY (list), and for NOT IN x <> ALL (list)"},
	{HABIT_SYNTAX, " div ", "[\\w)]" NO_KEYWORD "\\s+div\\s+(?!" AFTER_VALUE ")[\\w(]", "for a DIV b write div(a, b)"},
	{HABIT_MISREAD, "//", "[\\w)]\\s*//\\s*[0-9(]", "for a // b write div(a, b)"},
	{HABIT_SYNTAX, " mod ", "[\\w)]" NO_KEYWORD "\\s+mod\\s+(?!" AFTER_VALUE ")\\w", "for a MOD b write a % b"},
	{HABIT_SYNTAX, "xor", "[\\w)']" NO_KEYWORD "\\s+xor\\s+(?!" AFTER_VALUE ")[\\w(]", "for a XOR b write (a) <> (b)"},
	{HABIT_SYNTAX, " is ", "\\mis\\s+(?:not\\s+)?['0-9]",
	 "for x IS 'a' write x = 'a', and for IS NOT x IS DISTINCT FROM 'a'"},
	{HABIT_MISREAD, "nocase", "\\mcollate\\s+nocase\\M",
	 "for COLLATE NOCASE, compare lower(a) = lower(b) or order by lower(a)"},
	{HABIT_SYNTAX, "< =|> =|! =", "[<>!] =", "write >=, <= and != without a space"},

	/* Casts and other calls */
	{HABIT_SYNTAX, "_cast", "\\m(?:try|safe)_cast\\s*\\([^;]*\\mas\\M",
	 "for TRY_CAST or SAFE_CAST write CAST, and first test any text that may not fit, "
	 "as in CASE WHEN x ~ '^-?[0-9]+([.][0-9]+)?$' THEN x::numeric END for a number"},
	{HABIT_SYNTAX, "convert", "\\mconvert\\s*\\(\\s*n?(?:var)?char\\s*\\(\\s*\\w+\\s*\\)\\s*," ARGUMENT ",",
	 "for CONVERT with a style, spell out as much of the style as its length keeps, "
	 "as in to_char(x, 'YYYY-MM') for varchar(7) and 120"},
	{HABIT_SYNTAX, "convert",
	 "\\mconvert\\s*\\((?:\\s*" SIZED_TYPE "\\s*," ARGUMENT "|" ARGUMENT ",\\s*" SIZED_TYPE "\\s*)\\)",
	 "for CONVERT write a cast, as in CAST(x AS numeric(10, 2))"},
	{HABIT_SYNTAX, "signed", "\\mas\\s+(?:un)?signed\\s+int", "for CAST(x AS SIGNED INTEGER) write x::bigint"},
	{HABIT_SYNTAX, "varchar", "\\mn?varchar\\s*\\(\\s*max\\s*\\)", "for varchar(max) write text"},
	{HABIT_SYNTAX, "using", "\\musing\\s+(?:utf8\\w*|latin1|ascii)\\s*\\)", "for CONVERT(x USING utf8) write x::text"},
	{HABIT_SYNTAX, "position", "\\mposition\\s*\\((?:(?!\\min\\M)[^(),])*,", "write position(needle IN haystack)"},
	{HABIT_SYNTAX, "char(", "(?:\\mselect|\\|\\||[(+=])\\s*char\\s*\\(\\s*[0-9]+\\s*\\)(?!\\s*')\\s*\\w*",
	 "for CHAR(65) write chr(65)"},

	/* Arrays and JSON */
	{HABIT_SYNTAX, "[", "(?:\\m(?:select|in|then|else)|(?<!\\]\\s*)[=(,])\\s*\\[\\s*(?:['0-9]|\\w+\\s*,)",
	 "write an array as ARRAY[1, 2], and a list after IN as (1, 2)"},
	{HABIT_SYNTAX, "offset", "\\[\\s*(?:safe_)?offset\\s*\\(", "for x[OFFSET(n)] write (x)[n + 1]"},
	{HABIT_SYNTAX, "array<", "\\marray<\\w+>", "for the type ARRAY<STRING> write text[], and likewise for others"},
	{HABIT_SYNTAX, "struct|{", "\\mstruct\\s*(?:<|\\([^()]*\\mas\\M)|\\{\\s*'[^']*'\\s*:",
	 "for a STRUCT, select its fields as columns, or write jsonb_build_object('key', x)"},
	{HABIT_SYNTAX, ":", "[\\w\"](?<!\\[[^]]*)(?<!\\mjson_object\\w*\\s*\\(.*):[a-z_\"]",
	 "for x:key write x ->> 'key', or x #>> '{a,b}' for x:a.b, and put that in parentheses before a cast"},

	/* Slips */
	{HABIT_SLIP, "year|month|day|hour|minute|second|char|filter|precision|window",
	 "(?<=[\\w)'\"]\\s*)(?<!\\m(?:order|group)\\s+)\\m(year|month|day|hour|minute|second|char|"
	 "character|filter|precision|window)(?=\\s*(?:,|from\\M|;|$))",
	 "write AS <word>, since this keyword is no alias without AS"},
	{HABIT_SLIP, "union|intersect|except",
	 "(?<=\\m(?:order\\s+by|limit)\\M(?:[^();]|\\([^()]*\\))*)\\m(?:union|intersect|except)\\M",
	 "put each SELECT that has its own ORDER BY or LIMIT in parentheses, "
	 "or give one ORDER BY and LIMIT at the very end"},
	{HABIT_SLIP, ";", ";\\s*(?:(?:limit|offset|order|group|having|where|and|or|from|join|union)\\M|\\))",
	 "remove the semicolon in the middle of the statement"},
	{HABIT_SLIP, "select|from", "(?c)(?:\\m(?:SELECT|FROM|WHERE|JOIN|LIMIT|HAVING|BY|AND)[a-z0-9]\\w*|\\*\\s*from\\w+|"
	 "\\m(?:ORDER|GROUP)BY\\M|[a-z0-9](?:FROM|WHERE|JOIN|LIMIT|HAVING|GROUP|ORDER)\\s+\\w+)",
	 "put a space between a keyword and the word next to it"},
	{HABIT_SLIP, NON_ASCII, "\\w*(?:[a-z][\\u0391-\\u0458]|[\\u0391-\\u0458]+[a-z])\\S*\\s*\\w*",
	 "a keyword has a Greek or Cyrillic letter, so retype it in ASCII"},
	{HABIT_SLIP, "final", "(?<=\\m(?:from|join)\\s+[\\w.]+\\s+(?:as\\s+)?\\w+\\s+)final\\M(?!\\s+as\\M)",
	 "remove FINAL"},
	{HABIT_SLIP, "#|//", "#(?![>-])|//", "begin a comment with --"},
	{0},
};
/* clang-format on */
