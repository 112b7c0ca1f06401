"""guard's cost beside its peers. docs/performance.md has the method."""
