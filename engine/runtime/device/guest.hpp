// For the engine as a guest in another program, which has threads and a GPU of its own.
#pragma once

namespace convscope {

/// While it lives, this thread's OpenMP team is within the CPU quota, and its current GPU is ours.
/// The host's own settings come back afterwards.
class GuestScope {
public:
    GuestScope();
    GuestScope(const GuestScope&) = delete;
    GuestScope& operator=(const GuestScope&) = delete;
    ~GuestScope();

private:
    int threads_before_;
    int gpu_before_ = 0;
};

/// Whether this process was forked after the engine was loaded. OpenMP's threads are gone there,
/// so a GuestScope allows only one; and CUDA cannot be used if the parent had started it.
bool is_forked();

/// Makes this GPU the thread's current one, and returns the one that was.
int switch_to_gpu(int index);

/// Waits for CUDA's legacy default stream, on which DLPack's producers are asked to deliver.
void wait_for_default_stream();
/// Waits for every stream of the GPU, the host program's too.
void wait_for_all_streams();

}  // namespace convscope
