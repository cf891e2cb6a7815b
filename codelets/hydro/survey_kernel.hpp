#pragma once

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

/// The rows of zones that a block surveys, each with `team_lanes` threads.
enum { surveyed_rows = 8 };

/// Finds the largest of the `length` rates in each row, and where it is. If `marks` is not 0, it also finds
/// the range that holds the marked zones, whose marks are so far from their rates. The rows come in planes of
/// `rows`, and in `found` in planes of `found_rows`. The first zone has the place `first_place`. With
/// `keeps`, a larger rate in `found` stays.
TRIGA_FUNCTION void survey_rows(Block block, TRIGA_READ(double) scratch, TRIGA_UPDATE(double) found,
                                int first, int marks, int plane, int row, int all_rows, int rows, int length,
                                int first_found, int found_rows, int first_place, int keeps) {
  const int pitch = (int)surveyed_rows * team_lanes;
  const int first_row = block.item * surveyed_rows;
  const int own_rows = all_rows - first_row < surveyed_rows ? all_rows - first_row : surveyed_rows;
  TRIGA_FOR_THREADS(thread, block, own_rows * team_lanes) {
    const int line = first_row + thread / team_lanes;
    TRIGA_GLOBAL const double* rates = scratch + first + line / rows * plane + line % rows * row;
    Peak peak = {-1, 0};
    int begin = length;
    int end = 0;
    for (int zone = thread % team_lanes; zone < length; zone += team_lanes) {
      peak = peak_with(peak, rates[zone], first_place + zone);
      if (marks != 0 && rates[marks + zone] != 0) {
        begin = zone < begin ? zone : begin;
        end = zone + 1;
      }
    }
    TRIGA_SHARED double* part = block.shared + thread;
    part[largest_rate * pitch] = peak.rate;
    part[largest_rate_place * pitch] = peak.place;
    part[distorted_begin * pitch] = begin;
    part[distorted_end * pitch] = end;
  }
  block_barrier();
  TRIGA_FOR_THREADS(own, block, own_rows) {
    double rate = -1;
    double place = 0;
    double begin = length;
    double end = 0;
    for (int lane = 0; lane < team_lanes; ++lane) {
      TRIGA_SHARED const double* part = block.shared + own * team_lanes + lane;
      const double other = part[largest_rate * pitch];
      const double other_place = part[largest_rate_place * pitch];
      if (other > rate || (other == rate && other_place < place)) place = other_place;
      rate = larger(other, rate);
      begin = smaller(part[distorted_begin * pitch], begin);
      end = larger(part[distorted_end * pitch], end);
    }
    const int line = first_row + own;
    TRIGA_GLOBAL double* result =
        found + survey_numbers * (first_found + line / rows * found_rows + line % rows);
    if (keeps == 0 || rate > result[largest_rate]) {
      result[largest_rate] = rate;
      result[largest_rate_place] = place;
    }
    if (marks != 0) {
      result[distorted_begin] = begin;
      result[distorted_end] = larger(begin, end);
    }
  }
}
TRIGA_KERNEL(hydro_survey, survey_rows);

}  // namespace triga::hydro
