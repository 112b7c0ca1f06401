# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the checkout, and a scratch folder that a server can use.

set -euo pipefail

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CHECKOUT PG_CONFIG=${PG_CONFIG:-pg_config}

# Container images often set this, and then each of the tests' many Python processes compiles its modules anew.
unset PYTHONDONTWRITEBYTECODE

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

is_root() {
	[[ $EUID == 0 ]]
}

# PostgreSQL's programs refuse to run as root.
as_server_user() {
	if is_root; then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env HOME=/nonexistent "$@"
	else
		"$@"
	fi
}

give_to_server_user() {
	if is_root; then
		chown -R nobody "$@"
	fi
}

remove_scratch() {
	local pid_file
	cd /
	while IFS= read -r pid_file; do
		as_server_user "$("$PG_CONFIG" --bindir)/pg_ctl" -s -D "${pid_file%/*}" -m immediate stop || true
	done < <(find "$SCRATCH" -name postmaster.pid)
	rm -rf "$SCRATCH"
}

# Sets SCRATCH to a new private folder. On exit it is removed, and any server inside it stopped.
# It lies outside the checkout, which the server's user may be unable to enter.
make_scratch() {
	local parent=${TMPDIR:-/tmp}
	as_server_user test -x "$parent" || parent=/tmp
	SCRATCH=$(mktemp -d "$parent/guard-XXXXXX")
	trap remove_scratch EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP PIPE
}

# Stages guard in SCRATCH, and points PG_CONFIG there. A server looks for its translations
# relative to its own path, so the mirror needs those too.
stage_in_scratch() {
	local translations
	translations=$("$PG_CONFIG" --localedir)
	chmod 755 "$SCRATCH"
	PG_CONFIG=$("$CHECKOUT/scripts/stage" "$SCRATCH")
	if [[ -d $translations && ! -e $SCRATCH$translations ]]; then
		(umask 022 && mkdir -p "$SCRATCH${translations%/*}")
		ln -s "$translations" "$SCRATCH$translations"
	fi
}

# The major version of an installed server, else the one that this Debian release ships.
debian_major() {
	local servers=(/usr/lib/postgresql/*/bin/postgres)
	if [[ -x ${servers[-1]} ]]; then
		cut -d/ -f5 <<< "${servers[-1]}"
	else
		apt-cache depends postgresql 2> /dev/null | sed -n 's/.*: postgresql-\([0-9]*\)$/\1/p' | head -1
	fi
}

# Usage: lock_cached NAME. Sets CACHED to that folder in GUARD_CACHE, and keeps other scripts out of it until exit.
lock_cached() {
	# Not under $HOME, which the server's user may be unable to enter.
	local cache=${GUARD_CACHE:-/var/tmp/guard-cache-$EUID}
	umask 022
	mkdir -p "$cache"
	[[ -O $cache && ! -L $cache ]] || die "$cache is a link or another user's: set GUARD_CACHE to a folder of your own"
	cache=$(cd "$cache" && pwd -P)
	as_server_user test -x "$cache" || die "the server's user cannot enter $cache: set GUARD_CACHE to another folder"

	CACHED=$cache/$1
	exec 9> "$CACHED.lock"
	flock 9
}

# Usage: create_conda_prefix FOLDER PACKAGE... Calls take turns, since they share micromamba's cache.
create_conda_prefix() {
	flock "$(command -v micromamba)" \
		micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# Usage: get_from_conda_forge NAME PACKAGE... Sets CACHED to that folder in GUARD_CACHE, which then has these packages.
get_from_conda_forge() {
	lock_cached "$1"
	shift
	if ! cmp -s "$CACHED/guard-packages" <<< "$*"; then
		command -v micromamba > /dev/null || die "micromamba is needed to install $*.
Put it on PATH: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
		echo "Installing $* in $CACHED" >&2
		rm -rf "$CACHED"
		create_conda_prefix "$CACHED" "$@"
		echo "$*" > "$CACHED/guard-packages"
	fi
}

# PGHOST, PGOPTIONS and their kin describe the user's own server, not a throwaway one.
forget_connection_settings() {
	local name
	for name in "${!PG@}"; do
		[[ $name == PG_* ]] || unset "$name"
	done
}
