/*
 * pins.c
 *		Holds some of the server's settings in place while a role is guarded.
 *
 * The variables are written directly.  Going through the settings machinery
 * would make the pins transactional, so that a rollback or a RESET could lift
 * them, and some are read before any hook fires.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "utils/plancache.h"

#include "session/pins.h"

typedef struct Pin
{
	int *variable;
	bool held;
	int pinned; /* what guard last wrote */
	int wanted; /* what the connection last asked for */
} Pin;

static Pin plan_cache_pin = {&plan_cache_mode};
static bool jit_wanted;

static void
hold(Pin *pin, int value)
{
	if (!pin->held || *pin->variable != pin->pinned)
		pin->wanted = *pin->variable;
	pin->held = true;
	pin->pinned = *pin->variable = value;
}

static void
release(Pin *pin)
{
	if (pin->held && *pin->variable == pin->pinned)
		*pin->variable = pin->wanted;
	pin->held = false;
}

void
apply_pins(const Subject *subject)
{
	/* A generic plan is costed for other values than those it runs with. */
	hold(&plan_cache_pin, PLAN_CACHE_MODE_FORCE_CUSTOM_PLAN);

	/* Compilation cannot be interrupted. */
	jit_wanted |= jit_enabled;
	jit_enabled = false;
}

void
release_pins(void)
{
	release(&plan_cache_pin);
	jit_enabled |= jit_wanted;
	jit_wanted = false;
}
