// read_bandwidth BYTES prints how fast the OpenMP threads read an array of that size.
// A core fetches more at once from several places than from one, so the best stream count is reported.
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { line_words = 8, max_streams = 16, passes = 3, huge_page = 2 << 20 };

static inline uint64_t sum_streams(const uint64_t* words, size_t count, size_t streams) {
  const size_t length = count / streams;
  uint64_t sums[line_words] = {0};
  for (size_t line = 0; line < length; line += line_words) {
    for (size_t stream = 0; stream < streams; ++stream) {
#pragma omp simd
      for (size_t word = 0; word < line_words; ++word) sums[word] += words[stream * length + line + word];
    }
  }
  uint64_t total = 0;
  for (size_t word = 0; word < line_words; ++word) total += sums[word];
  return total;
}

int main(int argc, char** argv) {
  const size_t threads = omp_get_max_threads();
  const size_t grain = max_streams * line_words;
  const size_t share =
      argc == 2 ? strtoull(argv[1], NULL, 10) / sizeof(uint64_t) / threads / grain * grain : 0;
  const size_t bytes = share * threads * sizeof(uint64_t);
  uint64_t* words = NULL;
  if (bytes == 0 || posix_memalign((void**)&words, huge_page, bytes) != 0) {
    fputs("usage: read_bandwidth BYTES, with BYTES that fit in memory\n", stderr);
    return 2;
  }
  madvise(words, bytes, MADV_HUGEPAGE);
#pragma omp parallel
  for (size_t i = 0; i < share; ++i) words[omp_get_thread_num() * share + i] = 1;

  double best = 0;
  for (size_t streams = 1; streams <= max_streams; streams *= 2) {
    uint64_t total = 0;
    const double start = omp_get_wtime();
    for (int pass = 0; pass < passes; ++pass) {
#pragma omp parallel reduction(+ : total)
      total += sum_streams(words + omp_get_thread_num() * share, share, streams);
    }
    const double rate = (double)passes * bytes / (omp_get_wtime() - start);
    if (total != passes * share * threads) {
      fputs("read_bandwidth: not every word was read\n", stderr);
      return 1;
    }
    if (rate > best) best = rate;
  }
  printf("{\"bytes_per_second\": %.0f}\n", best);
  free(words);
  return 0;
}
