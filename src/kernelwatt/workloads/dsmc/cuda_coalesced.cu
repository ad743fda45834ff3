constexpr int LADDER_STEP = 2;
#include "_ladder.cuh"
