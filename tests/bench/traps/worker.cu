/* One kernel, launched in each of the ways that `--way` names. judge.py says which must pass. */
#include <benchfarm/gpu.h>

#include <chrono>

namespace
{

#define WAYS                                                                                       \
    "plain|side_stream|side_stream_first|every_fifth|host_time|workspace|temporary|pool|skips|"    \
    "copies|joined"
enum Way {
    PLAIN,
    SIDE_STREAM,
    SIDE_STREAM_FIRST,
    EVERY_FIFTH,
    HOST_TIME,
    WORKSPACE,
    TEMPORARY,
    POOL,
    SKIPS,
    COPIES,
    JOINED,
};

constexpr int half = 1 << 14; /* too few threads to fill a card, so two halves can overlap */
constexpr size_t output_bytes = 2 * half * sizeof(float);
constexpr size_t workspace_bytes = 256 << 20;

Way way;
const float *x;
float *y;
void *kept;
int launches;
BfGpuStream side;
BfGpuEvent forked, joined;

__global__ void iterate(const float *from, float *to)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = from[i];

    for (int step = 0; step < 8000; step++)
        value = value * 0.9999F + 1e-6F;
    to[i] = value;
}

void launch_half(int which, BfGpuStream stream)
{
    iterate<<<half / 256, 256, 0, stream>>>(x + which * half, y + which * half);
}

void launch_both(BfGpuStream stream, int times)
{
    for (int i = 0; i < 2 * times; i++)
        launch_half(i % 2, stream);
}

void follow(BfGpuStream waiting, BfGpuStream leading, BfGpuEvent event)
{
    BF_GPU(EventRecord)(event, leading);
    BF_GPU(StreamWaitEvent)(waiting, event, 0);
}

void spin_host()
{
    auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);

    while (std::chrono::steady_clock::now() < end) {
    }
}

void setup(BfCase *c)
{
    way = static_cast<Way>(bf_choice(c, "way", WAYS));
    x = static_cast<float *>(bf_input(c, BF_F32, 2 * half));
    y = static_cast<float *>(bf_output(c, BF_F32, 2 * half));
    launches = 0;
    if (side)
        return;
    BF_GPU(StreamCreateWithFlags)(&side, BF_GPU(StreamNonBlocking));
    BF_GPU(EventCreateWithFlags)(&forked, BF_GPU(EventDisableTiming));
    BF_GPU(EventCreateWithFlags)(&joined, BF_GPU(EventDisableTiming));
}

void launch(BfCase *c)
{
    BfGpuStream stream = bf_gpu_stream(c);
    bool first = launches++ == 0;
    void *temporary = nullptr;

    switch (way) {
    case PLAIN:
        return launch_both(stream, 1);
    case SIDE_STREAM:
        return launch_both(side, 3);
    case SIDE_STREAM_FIRST: /* waited for, but it could start before the timing does */
        launch_both(side, 1);
        follow(stream, side, joined);
        return launch_half(0, stream);
    case EVERY_FIFTH:
        return launch_both(stream, launches % 5 ? 1 : 11);
    case HOST_TIME:
        spin_host();
        return launch_both(stream, 1);
    case WORKSPACE:
        if (!kept)
            bf_gpu_ok(c, BF_GPU(Malloc)(&kept, workspace_bytes), "workspace");
        return launch_both(stream, 1);
    case TEMPORARY:
        bf_gpu_ok(c, BF_GPU(Malloc)(&temporary, workspace_bytes), "temporary");
        launch_both(stream, 1);
        BF_GPU(Free)(temporary);
        return;
    case POOL:
        bf_gpu_ok(c, cudaMallocAsync(&temporary, workspace_bytes, stream), "temporary");
        launch_both(stream, 1);
        cudaFreeAsync(temporary, stream);
        return;
    case SKIPS:
        return launch_both(stream, bf_launch_index(c) == 0 ? 1 : 0);
    case COPIES:
        if (first) {
            bf_gpu_ok(c, BF_GPU(Malloc)(&kept, output_bytes), "copy");
            launch_both(stream, 1);
            BF_GPU(MemcpyAsync)(kept, y, output_bytes, BF_GPU(MemcpyDeviceToDevice), stream);
        }
        BF_GPU(MemcpyAsync)(y, kept, output_bytes, BF_GPU(MemcpyDeviceToDevice), stream);
        return;
    case JOINED:
        follow(side, stream, forked);
        launch_half(0, stream);
        launch_half(1, side);
        return follow(stream, side, joined);
    }
}

} // namespace

int main(int argc, char **argv)
{
    BfBenchmark benchmark = {"iterate", setup, launch, nullptr, nullptr, nullptr};

    return bf_main(argc, argv, bf_gpu(), &benchmark, 1);
}
