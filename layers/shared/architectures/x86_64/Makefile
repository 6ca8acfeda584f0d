MACHINE := x86_64
include Makefile
