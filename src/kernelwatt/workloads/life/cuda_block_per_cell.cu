// The same kernel as the cuda backend. Only the block shape differs.
#include "cuda.cu"
