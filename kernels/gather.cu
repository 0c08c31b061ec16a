// Copies an array with any strides into a contiguous one. src/frame/strided.rs has the struct and the CPU's twin.

struct Gather {
    const unsigned char* from;
    unsigned char* to;
    long long strides[3];
    unsigned int shape[3];
    unsigned int item_bytes;
};

extern "C" __global__ void gather(Gather g) {
    unsigned long long index = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= (unsigned long long)g.shape[0] * g.shape[1] * g.shape[2]) return;
    unsigned int item = index, row = item / g.shape[2];
    const unsigned char* from =
        g.from + row / g.shape[1] * g.strides[0] + row % g.shape[1] * g.strides[1] + item % g.shape[2] * g.strides[2];
    for (unsigned int byte = 0; byte < g.item_bytes; byte++) g.to[index * g.item_bytes + byte] = from[byte];
}
