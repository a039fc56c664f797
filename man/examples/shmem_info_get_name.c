#include <shmem.h>
#include <stdio.h>

int main(void) {
  char name[SHMEM_MAX_NAME_LEN];
  int major, minor;
  shmem_init();
  shmem_info_get_name(name);
  shmem_info_get_version(&major, &minor);
  if (shmem_my_pe() == 0)
    printf("%s implements OpenSHMEM %d.%d\n", name, major, minor);
  shmem_finalize();
  return 0;
}
