"""The parts of pgguard.code.isolation."""
