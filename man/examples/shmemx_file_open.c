#include <shmemx.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  shmemx_file_t file;
  char line[32];
  shmem_init();
  int error = shmemx_file_open(SHMEM_TEAM_WORLD, "roll.txt", SHMEMX_FILE_REPLACE, NULL, 0, &file);
  if (error == 0) {
    shmemx_file_append(file, line, sprintf(line, "PE %d is here\n", shmem_my_pe()));
    error = shmemx_file_close(&file);
  }
  if (shmem_my_pe() == 0)
    printf("roll.txt: %s\n", error ? strerror(error) : "written");
  shmem_finalize();
  return error != 0;
}
