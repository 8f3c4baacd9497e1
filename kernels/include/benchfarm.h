/* The benchfarm timing harness. docs/benchmarks.md is its manual.
 *
 * Errors stick. The first call that fails marks the case as failed; later calls then do nothing
 * and return NULL or a harmless value, and the harness reports that first error once the callback
 * returns. So a callback needs bf_ok() only before it uses a result itself.
 *
 * One case is open at a time and all callbacks run on the thread that called bf_main(), so a
 * benchmark can keep its state in static variables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define BF_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define BF_PRINTF(text, first)
#endif

/* One benchmark at one point of the axes. It owns all the memory that it hands out. */
typedef struct BfCase BfCase;
typedef struct BfBackend BfBackend;

/* Later releases may append optional members, so initialise the whole struct. */
typedef struct {
    const char *name;
    /* Reads parameters and asks for buffers. Not timed. */
    void (*setup)(BfCase *c);
    /* Queues the work on bf_stream(), preferably without waiting for it. Timed. */
    void (*launch)(BfCase *c);
    /* Optional. Looks at the outputs of a finished launch, and may call bf_wrong(). */
    void (*check)(BfCase *c);
    /* Optional. Frees what setup() took from elsewhere. Runs even if setup() failed. */
    void (*teardown)(BfCase *c);
    /* Optional. False if the benchmark does not exist for these parameters. */
    bool (*applies)(BfCase *c);
} BfBenchmark;

/* Serves the runner if BENCHFARM_FD is set; otherwise times the point that the command line gives.
 * Returns the exit status: 0, 1 after a wrong output, or 2 after a failure. */
int bf_main(int argc, char **argv, const BfBackend *backend, const BfBenchmark *benchmarks,
            size_t count);

/* The back end for code that runs on the CPU. The others are in <benchfarm/cuda.cuh>,
 * <benchfarm/hip.h> and <benchfarm/opencl.h>. */
const BfBackend *bf_host(void);

/* Parameters. NAME is the option `--NAME VALUE` or `--NAME=VALUE`, else the axis, else the default.
 * One that is missing or malformed fails the case and gives `min`, 0 or "". */

void bf_default(BfCase *c, const char *name, const char *value);
int64_t bf_int(BfCase *c, const char *name, int64_t min, int64_t max);
double bf_number(BfCase *c, const char *name);
const char *bf_text(BfCase *c, const char *name);
/* The position of the value among `choices`, which are written "first|second|third". */
int bf_choice(BfCase *c, const char *name, const char *choices);
/* The program's own argv, which ends with NULL. */
char *const *bf_arguments(const BfCase *c);
/* The name of the benchmark, for callbacks that several share. */
const char *bf_name(const BfCase *c);

/* Device buffers of `count` elements, aligned to 256 bytes. With OpenCL, each is a cl_mem. */

typedef enum { BF_U8, BF_U16, BF_U32, BF_U64, BF_F16, BF_BF16, BF_F32, BF_F64 } BfType;

/* Filled from the shared seed: integers with random bits, floats uniformly in [-1, 1). The contents
 * depend on how many inputs came before, so both sides must ask for them in the same order. */
void *bf_input(BfCase *c, BfType type, size_t count);
/* Poisoned before the check. The sides must then agree on it bit for bit, or for floats,
 * within the job's tolerance if it has one. */
void *bf_output(BfCase *c, BfType type, size_t count);
/* Poisoned too, but the sides may round differently: it is compared only under a tolerance, and
 * otherwise left to the check callback. */
void *bf_inexact_output(BfCase *c, BfType type, size_t count);
/* Updated in place: an input that is filled again before the check, and compared after it. */
void *bf_inout(BfCase *c, BfType type, size_t count);
/* Neither filled nor compared. */
void *bf_scratch(BfCase *c, BfType type, size_t count);

/* Zeroed host memory, for staging and references. */
void *bf_host_memory(BfCase *c, size_t count, size_t size);
/* Blocking copies. `buffer` is one of the above; `offset` and `bytes` select a part of it. */
bool bf_upload(BfCase *c, void *buffer, size_t offset, const void *source, size_t bytes);
bool bf_download(BfCase *c, const void *buffer, size_t offset, void *target, size_t bytes);
/* The next number of a sequence that both sides share, for inputs with a structure. */
uint64_t bf_random(BfCase *c);

/* Launching. */

/* The back end's queue: a cudaStream_t, hipStream_t or cl_command_queue, or NULL on the host. */
void *bf_stream(const BfCase *c);
/* Counts launches, for rotating among inputs. It is 0 in the launch that is checked before
 * timing. */
uint64_t bf_launch_index(const BfCase *c);

/* What one launch does, for the report. */

void bf_declare_bytes(BfCase *c, double read, double written);
/* Of the type "f32". */
void bf_declare_operations(BfCase *c, double operations);
/* `type` is "f32", "f64", "tf32_matrix", "f16_matrix", "bf16_matrix" or "s8_matrix". */
void bf_declare_typed_operations(BfCase *c, const char *type, double operations);
void bf_declare_config(BfCase *c, const char *format, ...) BF_PRINTF(2, 3);

/* Failing. */

bool bf_ok(const BfCase *c);
void bf_fail(BfCase *c, const char *format, ...) BF_PRINTF(2, 3);
/* For a device allocation of the benchmark's own. The runner then lets the sides take turns. */
void bf_out_of_memory(BfCase *c, const char *format, ...) BF_PRINTF(2, 3);
/* For the check callback: the launch ran, but its output is wrong. */
void bf_wrong(BfCase *c, const char *format, ...) BF_PRINTF(2, 3);

#ifdef __cplusplus
}
#endif
