constexpr int LADDER_STEP = 1;
#include "_ladder.cuh"
