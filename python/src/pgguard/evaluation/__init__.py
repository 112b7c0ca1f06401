"""The before-and-after measurement of a policy on labelled requests."""
