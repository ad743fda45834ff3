constexpr int LADDER_STEP = 4;
#include "_ladder.cuh"
