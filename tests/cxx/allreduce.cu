// The same test, compiled by nvcc.
#include "allreduce.cpp"
