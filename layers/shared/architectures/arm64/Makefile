MACHINE := aarch64
include Makefile
