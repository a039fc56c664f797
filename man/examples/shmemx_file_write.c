#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmemx_file_t file;
  char row[4] = "";
  shmem_init();
  const int me = shmem_my_pe(), n = shmem_n_pes();
  if (shmemx_file_open(SHMEM_TEAM_WORLD, "grid.txt", SHMEMX_FILE_UPDATE, NULL, 0, &file) != 0)
    shmem_global_exit(1);
  /* Each PE has a column of three bytes. */
  shmemx_request_t writing =
      shmemx_file_request_write_strided(file, me, me % 2 ? "xyz" : "abc", 1, 3, n, 1);
  shmemx_request_wait(&writing, NULL);
  shmemx_file_sync(file);
  shmemx_file_read(file, 0, row, 3);
  printf("the file begins with %s\n", row);
  const int error = shmemx_file_close(&file);
  shmem_finalize();
  return error != 0;
}
