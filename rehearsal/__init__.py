"""The stack of template.yaml on one machine, for tests, benchmarks and `make sam-local`."""
