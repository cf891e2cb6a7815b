// Prints the rate of one core at independent fused multiply-adds on its widest vectors.

#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
enum { lanes = 8 };
#elif defined __AVX__
enum { lanes = 4 };
#else
enum { lanes = 2 };
#endif
enum { chains = 12, rounds = 20000000, trials = 5 };
typedef double Vector __attribute__((vector_size(lanes * sizeof(double))));

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
  double best = 0;
  double check = 0;
  for (int trial = 0; trial < trials; ++trial) {
    Vector sums[chains];
    const double start = now();
    for (int chain = 0; chain < chains; ++chain) sums[chain] = (Vector){start} + (double)chain;
    for (int round = 0; round < rounds; ++round) {
      for (int chain = 0; chain < chains; ++chain) sums[chain] = sums[chain] * 0.999 + 0.5;
    }
    for (int chain = 0; chain < chains; ++chain) {
      for (int lane = 0; lane < lanes; ++lane) check += sums[chain][lane];
    }
    const double rate = 2.0 * lanes * chains * rounds / (now() - start);
    if (rate > best) best = rate;
  }
  printf("{\"flops_per_second\": %g, \"check\": %g}\n", best, check);
  return 0;
}
