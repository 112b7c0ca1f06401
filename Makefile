EXTENSION = guard
EXTVERSION = 1.0

MODULE_big = guard
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PGFILEDESC = "guard - judge every statement of an agent's role"
PG_CPPFLAGS = -I$(srcdir)/src

# All extensions share one namespace of symbols.  PGXS does this itself from 16.
PG_CFLAGS = -fvisibility=hidden
PG_CPPFLAGS += '-DPGDLLEXPORT=__attribute__((visibility("default")))'

# Before 16 the tree walkers take a function with "()", which C23 reads as "(void)".
PG_CFLAGS += -std=gnu17

# A statement passes through many small functions in different files. Inline them where the compiler can.
WHOLE_PROGRAM = -flto -flto-partition=one -fno-plt -fno-semantic-interposition

# The install script is kept in parts, one for each topic.
SCRIPT_PARTS = $(sort $(wildcard sql/$(EXTVERSION)/*.sql))
DATA_built = sql/guard--$(EXTVERSION).sql
DATA = $(wildcard sql/guard--*--*.sql)

# PGXS's own installcheck wants a running server that already preloads guard.
REGRESS = $(filter-out guard--%,$(basename $(notdir $(sort $(wildcard sql/*.sql)))))
NO_INSTALLCHECK = 1
EXTRA_CLEAN = build

PG_CONFIG ?= pg_config

include scripts/develop.mk

# The developer targets install PostgreSQL first, so they cannot rely on PGXS.
ifneq ($(filter-out $(DEVELOPER_TARGETS),$(or $(MAKECMDGOALS),all)),)
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2> /dev/null))
ifeq ($(PGXS),)
$(error PostgreSQL's server headers are missing: run "make setup", or set PG_CONFIG)
endif
include $(PGXS)
ifeq ($(shell echo 'int x;' | $(CC) -Werror $(WHOLE_PROGRAM) -shared -x c -o /dev/null - 2>&1 || echo no),)
override CFLAGS += $(WHOLE_PROGRAM)
endif
endif

.DEFAULT_GOAL = all

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(DATA_built): $(SCRIPT_PARTS)
	cat $^ > $@

installcheck:
	PG_CONFIG='$(PG_CONFIG)' scripts/regress $(REGRESS)
