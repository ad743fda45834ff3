// The same kernel as cuda_tuned. Each rank launches it with different random streams.
#include "cuda_tuned.cu"
