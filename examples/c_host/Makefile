CFLAGS = -std=c99 -O2 -Wall -Wextra -pedantic

host: main.c kernels.cl.h
	$(CC) $(CFLAGS) -o $@ main.c -lOpenCL

%.cl.h: %.cl
	cltrans apply $< --header $@ --depfile $<.d

-include kernels.cl.d
