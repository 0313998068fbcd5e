// Times one config on a SavedModel with one float input, and prints the median run in seconds.
// It shares no code with tfsession, and needs no headers, so that it links to a wheel's library.
//
//   harness MODEL INPUT_OP OUTPUT_OP CONFIG_HEX SECONDS SIZE...

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct { void *operation; int index; } Output;
void *TF_NewStatus(void), *TF_NewGraph(void), *TF_NewSessionOptions(void);
int TF_GetCode(void *status);
const char *TF_Message(void *status);
void TF_SetConfig(void *options, const void *bytes, size_t size, void *status);
void *TF_LoadSessionFromSavedModel(void *options, void *run_options, const char *folder,
                                   const char **tags, int tag_count, void *graph, void *meta_graph,
                                   void *status);
void *TF_GraphOperationByName(void *graph, const char *name);
void *TF_AllocateTensor(int type, const int64_t *shape, int rank, size_t size);
void *TF_TensorData(void *tensor);
void TF_DeleteTensor(void *tensor);
void TF_SessionRun(void *session, void *run_options, Output *inputs, void **values, int input_count,
                   Output *outputs, void **results, int output_count, void *targets,
                   int target_count, void *metadata, void *status);

enum { FLOAT = 1, FIRST_SIZE = 6, WARM_UP_RUNS = 4, LEAST_RUNS = 5, MOST_RUNS = 1000000 };
static double times[MOST_RUNS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void check(void *status) {
    if (TF_GetCode(status)) {
        fprintf(stderr, "%s\n", TF_Message(status));
        _exit(1);
    }
}

int main(int argc, char **argv) {
    unsigned char config[256];
    size_t size = 0;
    while (size < sizeof config && sscanf(argv[4] + 2 * size, "%2hhx", &config[size]) == 1) size++;
    void *status = TF_NewStatus(), *graph = TF_NewGraph(), *options = TF_NewSessionOptions();
    TF_SetConfig(options, config, size, status);
    check(status);
    const char *tag = "serve";
    void *session = TF_LoadSessionFromSavedModel(options, 0, argv[1], &tag, 1, graph, 0, status);
    check(status);

    int64_t shape[8];
    int rank = argc - FIRST_SIZE;
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++) count *= shape[axis] = atoi(argv[FIRST_SIZE + axis]);
    void *value = TF_AllocateTensor(FLOAT, shape, rank, count * sizeof(float));
    float *numbers = TF_TensorData(value);
    for (size_t index = 0; index < count; index++) numbers[index] = drand48();

    Output input = {TF_GraphOperationByName(graph, argv[2]), 0};
    Output output = {TF_GraphOperationByName(graph, argv[3]), 0};
    double end = 0;
    int runs = -WARM_UP_RUNS;
    for (; runs < LEAST_RUNS || (runs < MOST_RUNS && now() < end); runs++) {
        void *result;
        double start = now();
        if (runs == 0) end = start + atof(argv[5]);
        TF_SessionRun(session, 0, &input, &value, 1, &output, &result, 1, 0, 0, 0, status);
        check(status);
        if (runs >= 0) times[runs] = now() - start;
        TF_DeleteTensor(result);
    }
    qsort(times, runs, sizeof *times, ascending);
    printf("%.9f\n", times[runs / 2]);
    fflush(stdout);
    _exit(0);
}
