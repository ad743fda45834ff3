/* The plain version, whose answer the others must reproduce. */
#include "grid.h"

static void step(const double *restrict u, double *restrict next, long n) {
    long width = n + 2;
    for (long i = 1; i <= n; i++)
        for (long k = i * width + 1; k <= i * width + n; k++)
            next[k] = u[k] + RATE * (u[k - 1] + u[k + 1] + u[k - width] + u[k + width] - 4 * u[k]);
}

int main(int argc, char **argv) {
    long n, steps;
    read_arguments(argc, argv, &n, &steps);
    double *u = new_grid(n), *next = new_grid(n);

    double start_ms = now_ms();
    for (long s = 0; s < steps; s++) {
        step(u, next, n);
        double *old = u;
        u = next;
        next = old;
    }
    double solve_ms = now_ms() - start_ms;

    print_results(u, n, solve_ms);
    free(u);
    free(next);
}
