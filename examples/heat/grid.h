/* What the C and CUDA programs share: the arguments, the grid, its checksum and a clock.
 *
 * They solve the heat equation on a square plate of n x n cells, by explicit finite differences.
 * The grid is stored row by row, with a border of one cell that stays at zero.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define RATE 0.2 /* diffusivity * dt / dx^2. Above 0.25, the scheme is unstable. */

static void read_arguments(int argc, char **argv, long *n, long *steps) {
    if (argc != 3 || (*n = atol(argv[1])) < 1 || (*steps = atol(argv[2])) < 1) {
        fprintf(stderr, "usage: %s N STEPS\n", argv[0]);
        exit(2);
    }
}

/* Return a grid of tiles with five different temperatures. */
static double *new_grid(long n) {
    long width = n + 2;
    double *u = (double *)calloc(width * width, sizeof(double));
    if (!u) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    for (long i = 1; i <= n; i++)
        for (long j = 1; j <= n; j++)
            u[i * width + j] = 1 + (i / 16 + 2 * (j / 16)) % 5;
    return u;
}

/* Diffusion nearly conserves the plain sum, which would therefore hide most mistakes. The squares
 * change with every step, and the weights tell one cell from its neighbours. */
static double checksum(const double *u, long n) {
    long width = n + 2;
    double total = 0;
    for (long i = 1; i <= n; i++) {
        double row = 0;
        for (long j = 1; j <= n; j++)
            row += (1 + (i + 3 * j) % 7) * u[i * width + j] * u[i * width + j];
        total += row;
    }
    return total;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

/* Print the two lines that study.yaml has patterns for. */
static void print_results(const double *u, long n, double solve_ms) {
    printf("checksum = %.17g\n", checksum(u, n));
    printf("solve: %.6f ms\n", solve_ms);
}
