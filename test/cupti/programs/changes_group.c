/* libc has every thread take part in such a change, and waits for all of them. */
#include <cuda.h>
#include <unistd.h>

int main(void) { return cuInit(0) != CUDA_SUCCESS || setgid(getgid()) != 0; }
