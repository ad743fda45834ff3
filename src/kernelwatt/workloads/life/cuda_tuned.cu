// Life with one bit per cell (bit slicing) and several generations per pass over memory (temporal
// blocking). A warp walks down a strip of the grid, with 64 cells per lane. Each row that it loads
// passes through a pipeline of several generations in registers before a result is stored.
//
// The cells around the warp's area are a halo: they are computed, but not stored. The halo is the
// warp's two outer lanes, and one row per generation above and below its band of rows.
#include "../../runtimes/cuda/interface.cuh"

constexpr int WARP = 32;
constexpr int OUTPUT_LANES = WARP - 2, THREADS = 128, MAX_GENERATIONS = 8;  // as in cuda_tuned.py
constexpr unsigned ALL_LANES = ~0u;

// Applies any Boolean function of three inputs to 32 cells at once, in one LOP3 instruction. Bit 4a
// + 2b + c of TABLE is f(a, b, c).
template <int TABLE> __device__ unsigned lop3(unsigned a, unsigned b, unsigned c) {
  unsigned result;
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(TABLE));
  return result;
}
// A bitwise select: takes each bit from `set` if that bit of `where` is 1, and else from `unset`.
__device__ inline unsigned select_bits(unsigned where, unsigned unset, unsigned set) {
  return lop3<0xAC>(where, unset, set);
}

// The result of a full adder on 32 cells at once: the sum bits and the carry bits.
struct Sum {
  unsigned ones, twos;
};
__device__ inline Sum full_adder(unsigned a, unsigned b, unsigned c) {
  return {lop3<0x96>(a, b, c), lop3<0xE8>(a, b, c)};
}

// Conway's rule. Like AnyRule, it takes the number of live cells in each 3 × 3 block, centre
// included, in two parts: the number is low + 2 × high.
struct Conway {
  static constexpr int BLOCKS = 4;  // per SM, which limits each thread's registers
  static constexpr int64_t FATES = 1 << 3 | 1 << (9 + 2) | 1 << (9 + 3);

  // A cell lives if its block has 3 live cells, or 4 with a live centre. The truth tables come from
  // a search of all circuits of three LOP3 instructions.
  __device__ unsigned operator()(Sum low, Sum high, unsigned alive) const {
    return lop3<0x42>(low.ones, lop3<0x94>(low.twos, high.ones, high.twos),
                      lop3<0x82>(low.twos, high.ones, alive));
  }
};

// Any other rule, as a tree of selects. fate[9 × state + neighbours] is all ones if the cell lives.
struct AnyRule {
  static constexpr int BLOCKS = 3;
  unsigned fate[18];

  explicit AnyRule(int64_t fates) {
    for (int bit = 0; bit < 18; ++bit) fate[bit] = fates >> bit & 1 ? ~0u : 0;
  }

  __device__ unsigned operator()(Sum low, Sum high, unsigned alive) const {
    const auto either = [&](int even) {
      return select_bits(low.ones, select_bits(alive, fate[even], fate[8 + even]),
                         select_bits(alive, fate[even + 1], fate[9 + even]));
    };
    const unsigned two = low.twos ^ high.ones, carry = low.twos & high.ones;
    const unsigned below_eight =
        select_bits(high.twos ^ carry, select_bits(two, either(0), either(2)),
                    select_bits(two, either(4), either(6)));
    return select_bits(high.twos & carry, below_eight, either(8));
  }
};

// One generation of the pipeline. `push` takes a row, and returns the next state of the row before
// it. `above` and `middle` hold the two previous rows' horizontal sums, for each 32-bit half.
struct Stage {
  Sum above[2], middle[2];
  uint2 alive;

  template <class Rule> __device__ uint2 push(uint2 row, const Rule& rule) {
    const unsigned left = __shfl_up_sync(ALL_LANES, row.y, 1);
    const unsigned right = __shfl_down_sync(ALL_LANES, row.x, 1);
    const uint2 next{half(0, left, row.x, row.y, alive.x, rule),
                     half(1, row.x, row.y, right, alive.y, rule)};
    alive = row;
    return next;
  }

  template <class Rule>
  __device__ unsigned half(int k, unsigned left, unsigned word, unsigned right, unsigned centre,
                           const Rule& rule) {
    const Sum below =
        full_adder(__funnelshift_l(left, word, 1), word, __funnelshift_r(word, right, 1));
    const unsigned next = rule(full_adder(above[k].ones, middle[k].ones, below.ones),
                               full_adder(above[k].twos, middle[k].twos, below.twos), centre);
    above[k] = middle[k];
    middle[k] = below;
    return next;
  }
};

// Returns the 64 cells that start at `column`, wrapping round the end of the row as often as
// needed.
__device__ inline uint64_t gather(const uint64_t* row, int column, int width) {
  uint64_t cells = 0;
  for (int have = 0; have < 64;) {
    const int taken = min(64 - column % 64, width - column);
    cells |= row[column / 64] >> column % 64 << have;
    have += taken;
    column = column + taken < width ? column + taken : 0;
  }
  return cells;
}

struct Layout {
  int width, height, words, strips, band_rows;
};

template <int GENERATIONS, class Rule>
__global__ void __launch_bounds__(THREADS, Rule::BLOCKS)
    advance(const uint64_t* __restrict__ before, uint64_t* __restrict__ after, Layout grid,
            Rule rule) {
  const int warp = thread_index() / WARP, lane = threadIdx.x % WARP;
  const int top = warp / grid.strips * grid.band_rows;
  if (top >= grid.height) return;
  const int word = warp % grid.strips * OUTPUT_LANES + lane - 1;
  const int column = (64 * word % grid.width + grid.width) % grid.width;
  const bool is_aligned = column % 64 == 0 && column + 64 <= grid.width;
  const bool stores = lane > 0 && lane <= OUTPUT_LANES && word < grid.words;
  const uint64_t inside = ~0ull >> (word == grid.words - 1 ? -grid.width & 63 : 0);

  int y = ((top - GENERATIONS) % grid.height + grid.height) % grid.height;
  const auto load = [&] {
    const uint64_t* row = before + int64_t(y) * grid.words;
    y = y + 1 < grid.height ? y + 1 : 0;
    return is_aligned ? row[unsigned(column) / 64] : gather(row, column, grid.width);
  };

  Stage stages[GENERATIONS] = {};
  const int rows = min(grid.band_rows, grid.height - top);
  uint64_t prefetched = load();
#pragma unroll 4
  for (int done = -2 * GENERATIONS; done < rows; ++done) {
    uint2 row{unsigned(prefetched), unsigned(prefetched >> 32)};
    prefetched = load();
#pragma unroll
    for (Stage& stage : stages) row = stage.push(row, rule);
    if (stores && done >= 0)
      after[int64_t(top + done) * grid.words + word] = (uint64_t(row.y) << 32 | row.x) & inside;
  }
}

// Runs as many launches of GENERATIONS generations as fit in `left`, and recurses with half as many
// for the rest. The buffers alternate so that the last launch writes `cells`.
template <int GENERATIONS, class Rule>
void evolve(int blocks, const uint64_t* before, uint64_t* cells, uint64_t* spare, Layout grid,
            int64_t left, Rule rule) {
  for (; left >= GENERATIONS; left -= GENERATIONS) {
    const int64_t passes = left / GENERATIONS + __builtin_popcountll(left % GENERATIONS);
    uint64_t* after = passes % 2 ? cells : spare;
    advance<GENERATIONS><<<blocks, THREADS>>>(before, after, grid, rule);
    before = after;
  }
  if constexpr (GENERATIONS > 1)
    evolve<GENERATIONS / 2>(blocks, before, cells, spare, grid, left, rule);
}

ENTRY run(int64_t blocks, int64_t strips, int64_t band_rows, const uint64_t* start,
          uint64_t* cells, uint64_t* spare, int64_t width, int64_t height, int64_t generations,
          int64_t fates) {
  const Layout grid{int(width), int(height), int((width + 63) / 64), int(strips), int(band_rows)};
  if (fates == Conway::FATES)
    evolve<MAX_GENERATIONS>(blocks, start, cells, spare, grid, generations, Conway{});
  else
    evolve<MAX_GENERATIONS>(blocks, start, cells, spare, grid, generations, AnyRule(fates));
  return cudaGetLastError();
}
