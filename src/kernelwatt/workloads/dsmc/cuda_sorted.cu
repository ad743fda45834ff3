constexpr int LADDER_STEP = 3;
#include "_ladder.cuh"
