EXTENSION = guard
EXTVERSION = 1.0

MODULE_big = guard
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PGFILEDESC = "guard - judge every statement of an agent's role"
PG_CPPFLAGS = -I$(srcdir)/src

# The install script is kept in parts, one for each topic.
SCRIPT_PARTS = $(sort $(wildcard sql/$(EXTVERSION)/*.sql))
DATA_built = sql/guard--$(EXTVERSION).sql

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(DATA_built): $(SCRIPT_PARTS)
	cat $^ > $@
