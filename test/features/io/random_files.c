/* Usage: random_files SCRIPT NOISE FILE IO_PE...
 *
 * Carries out the steps of test_random_files.py, and adds what each gave to "log" as a line
 * "STEP PE ERROR SIZE CHECKSUM". It judges nothing itself. What it writes is slices of NOISE. */
#define _POSIX_C_SOURCE 200809L

#include "../support/scenario.h"

#include <fcntl.h>
#include <shmemx.h>
#include <unistd.h>

struct step {
  int number;
  char action[16];
  int pe; /* Or -1, for all. */
  size_t offset, block, count, stride, noise_at;
};

enum { most_io_pes = 8, most_pending = 256 };

static int log_file, io_pes[most_io_pes], io_pe_count;
static const char *path;
static unsigned char *noise;
static shmemx_file_t file;

static struct pending {
  struct step step;
  shmemx_request_t request;
  unsigned char *dest; /* Null for a write. */
} pending[most_pending];
static int pending_count;

/* The CRC-32 of zlib. */
static uint32_t checksum(const unsigned char *bytes, size_t size) {
  static uint32_t table[256];
  for (uint32_t byte = 0; table[255] == 0; byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++)
      table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
  }
  uint32_t sum = UINT32_MAX;
  for (size_t at = 0; at < size; at++)
    sum = table[(sum ^ bytes[at]) & 0xff] ^ sum >> 8;
  return ~sum;
}

/* One write, so that the PEs' lines stay whole and a kill loses none. */
static void note(const struct step *step, int error, size_t size, const unsigned char *bytes) {
  char line[128];
  const int length = snprintf(line, sizeof line, "%d %d %d %zu %u\n", step->number, shmem_my_pe(),
                              error, size, bytes ? checksum(bytes, size) : 0);
  CHECK(write(log_file, line, length) == length);
}

static unsigned char *load(const char *name, size_t *size) {
  FILE *stream = fopen(name, "rb");
  CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
  *size = ftell(stream);
  rewind(stream);
  unsigned char *bytes = malloc(*size + 1);
  CHECK(bytes && fread(bytes, 1, *size, stream) == *size && fclose(stream) == 0);
  return bytes;
}

static void finish_read(const struct step *step, size_t size, unsigned char *dest) {
  note(step, shmemx_file_error(file), size, dest);
  free(dest);
}

static void finish_requests(void) {
  for (struct pending *each = pending; each < pending + pending_count; each++) {
    shmemx_status_t status;
    shmemx_request_wait(&each->request, &status);
    if (each->dest)
      finish_read(&each->step, status.size, each->dest);
  }
  pending_count = 0;
}

static void keep_request(const struct step *step, shmemx_request_t request, unsigned char *dest) {
  CHECK(pending_count < most_pending);
  pending[pending_count++] = (struct pending){*step, request, dest};
}

static void do_write(const struct step *step) {
  const size_t offset = step->offset, block = step->block, count = step->count;
  const unsigned char *source = noise + step->noise_at;
  if (is(step->action, "start-write"))
    keep_request(
        step,
        shmemx_file_request_write_strided(file, offset, source, block, count, step->stride, block),
        NULL);
  else if (count == 1)
    shmemx_file_write(file, offset, source, block);
  else
    shmemx_file_write_strided(file, offset, source, block, count, step->stride, block);
}

static void do_read(const struct step *step) {
  const size_t offset = step->offset, block = step->block, count = step->count;
  unsigned char *dest = malloc(block * count);
  CHECK(dest);
  memset(dest, 0xee, block * count); /* So that a hole must really be filled with zeros. */
  if (is(step->action, "start-read"))
    keep_request(
        step,
        shmemx_file_request_read_strided(file, offset, dest, block, count, step->stride, block),
        dest);
  else if (count == 1)
    finish_read(step, shmemx_file_read(file, offset, dest, block), dest);
  else
    finish_read(step,
                shmemx_file_read_strided(file, offset, dest, block, count, step->stride, block),
                dest);
}

static int open_as(int mode) {
  return shmemx_file_open(SHMEM_TEAM_WORLD, path, mode, io_pes, io_pe_count, &file);
}

/* Copies the file as it is now, without Weft. */
static void inspect(const struct step *step) {
  shmem_barrier_all();
  if (shmem_my_pe() == 0) {
    size_t size;
    unsigned char *bytes = load(path, &size);
    char name[32];
    snprintf(name, sizeof name, "copy-%d", step->number);
    FILE *copy = fopen(name, "wb");
    CHECK(copy && fwrite(bytes, 1, size, copy) == size && fclose(copy) == 0);
    note(step, 0, size, NULL);
    free(bytes);
  }
  shmem_barrier_all();
}

static int call_collective(const struct step *step) {
  const char *action = step->action;
  const size_t me = shmem_my_pe();
  if (is(action, "open-read"))
    return open_as(SHMEMX_FILE_READ);
  if (is(action, "open-update"))
    return open_as(SHMEMX_FILE_UPDATE);
  if (is(action, "open-replace"))
    return open_as(SHMEMX_FILE_REPLACE);
  if (is(action, "append"))
    return shmemx_file_append(file, noise + step->noise_at + me, step->block * me);
  if (is(action, "sync"))
    return shmemx_file_sync(file);
  if (is(action, "close"))
    return shmemx_file_close(&file);
  if (is(action, "discard"))
    return shmemx_file_discard(&file);
  reject(action);
}

/* The job ends with the file open. */
static void leave(const struct step *step) {
  shmem_barrier_all();
  if (is(step->action, "finalize"))
    shmem_finalize();
  else if (shmem_my_pe() == shmem_n_pes() - 1)
    shmem_global_exit(0);
  else
    shmem_barrier_all();
  exit(0);
}

static void take(const struct step *step) {
  if (step->pe == shmem_my_pe())
    (strstr(step->action, "write") ? do_write : do_read)(step);
  if (step->pe >= 0)
    return;
  finish_requests();
  if (is(step->action, "inspect")) {
    inspect(step);
  } else if (is(step->action, "finalize") || is(step->action, "global-exit")) {
    leave(step);
  } else {
    const int error = call_collective(step);
    note(step, error, file ? shmemx_file_size(file) : 0, NULL);
  }
}

int main(int argc, char **argv) {
  size_t noise_size;
  FILE *script = fopen(argv[1], "r");
  noise = load(argv[2], &noise_size);
  path = argv[3];
  for (int at = 4; at < argc && io_pe_count < most_io_pes; at++)
    io_pes[io_pe_count++] = atoi(argv[at]);
  log_file = open("log", O_WRONLY | O_APPEND);
  CHECK(script && log_file >= 0);

  shmem_init();
  struct step step;
  while (fscanf(script, "%d %15s %d %zu %zu %zu %zu %zu", &step.number, step.action, &step.pe,
                &step.offset, &step.block, &step.count, &step.stride, &step.noise_at) == 8)
    take(&step);
  CHECK(feof(script) && fclose(script) == 0);
  shmem_finalize();
}
