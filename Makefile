EXTENSION = guard
EXTVERSION = 1.1

# Debian's tools build in another folder, with VPATH, which $(wildcard) does not search.
SOURCE_DIR := $(dir $(lastword $(MAKEFILE_LIST)))
sources = $(sort $(patsubst $(SOURCE_DIR)%,%,$(wildcard $(addprefix $(SOURCE_DIR),$(1)))))

MODULE_big = guard
OBJS = $(patsubst %.c,%.o,$(call sources,src/*.c src/*/*.c))
PGFILEDESC = "guard - judge every statement of an agent's role"
PG_CPPFLAGS = -I$(srcdir)/src

# All extensions share one namespace of symbols.  PGXS does this itself from 16.
PG_CFLAGS = -fvisibility=hidden
PG_CPPFLAGS += '-DPGDLLEXPORT=__attribute__((visibility("default")))'

# Before 16 the tree walkers take a function with "()", which C23 reads as "(void)".
PG_CFLAGS += -std=gnu17

# A statement passes through many small functions in different files. This lets the compiler inline them,
# and it must inline those that are marked pg_attribute_always_inline, where the call costs as much as the work.
WHOLE_PROGRAM = -flto -flto-partition=one -fno-plt -fno-semantic-interposition

# JIT has nothing to gain from inlining guard's functions, and bitcode would need the server's own clang.
override with_llvm = no

# CREATE EXTENSION installs 1.0 and then updates it. docs/architecture.md explains the parts.
FIRST_SCRIPT = sql/guard--1.0.sql
UPDATE_SCRIPT = sql/guard--1.0--$(EXTVERSION).sql
DATA_built = $(FIRST_SCRIPT) $(UPDATE_SCRIPT)
DATA = $(filter-out $(DATA_built),$(call sources,sql/guard--*--*.sql))

# PGXS's own installcheck wants a running server that already preloads guard.
REGRESS = $(filter-out guard--%,$(basename $(notdir $(call sources,sql/*.sql))))
NO_INSTALLCHECK = 1
EXTRA_CLEAN = build

PG_CONFIG ?= pg_config

include $(SOURCE_DIR)scripts/develop.mk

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

$(OBJS): $(call sources,src/*.h src/*/*.h)

ifdef VPATH
$(shell mkdir -p $(sort $(dir $(OBJS) $(DATA_built))))
endif

$(FIRST_SCRIPT): $(call sources,sql/1.0/*.sql)
	cat $^ > $@

$(UPDATE_SCRIPT): sql/$(EXTVERSION)/before.sql $(call sources,sql/current/*.sql) sql/$(EXTVERSION)/after.sql
	cat $^ > $@

installcheck:
	PG_CONFIG='$(PG_CONFIG)' $(SOURCE_DIR)scripts/regress $(REGRESS)

# PGXS removes only what this build installs, not another build's scripts and bitcode.
.PHONY: uninstall-leftovers
uninstall: uninstall-leftovers
uninstall-leftovers:
	rm -f '$(DESTDIR)$(datadir)/extension'/guard--*.sql
	rm -rf '$(DESTDIR)$(pkglibdir)/bitcode/guard' '$(DESTDIR)$(pkglibdir)/bitcode/guard.index.bc'
