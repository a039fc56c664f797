/* Usage: checkpoint close|forget|die update|replace PATH BYTES [IO_PE]...
 * Every PE writes so many bytes of a letter of its own, and prints what came of it. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <shmemx.h>
#include <signal.h>

int main(int argc, char **argv) {
  enum { first_io_pe = 5 };
  int io_pes[8];
  CHECK(argc >= first_io_pe && argc <= first_io_pe + 8);
  for (int index = first_io_pe; index < argc; index++)
    io_pes[index - first_io_pe] = (int)strtol(argv[index], NULL, 10);
  const size_t size = strtoul(argv[4], NULL, 10);
  shmem_init();
  char *data = memset(malloc(size), 'a' + shmem_my_pe(), size);

  shmemx_file_t file;
  int error = shmemx_file_open(SHMEM_TEAM_WORLD, argv[3],
                               is(argv[2], "update") ? SHMEMX_FILE_UPDATE : SHMEMX_FILE_REPLACE,
                               io_pes, argc - first_io_pe, &file);
  if (error == 0)
    shmemx_file_write(file, shmem_my_pe() * size, data, size);
  if (is(argv[1], "die") && shmemx_file_sync(file) == 0) {
    shmemx_file_request_write(file, (shmem_n_pes() + shmem_my_pe()) * size, data, size);
    if (shmem_my_pe() == 1)
      raise(SIGKILL);
  }
  if (error == 0 && !is(argv[1], "forget"))
    error = shmemx_file_close(&file);
  printf("%s\n", strerror(error));
  shmem_finalize();
  free(data);
  return 0;
}
