# Weft's compilers and dependencies, for any Linux with glibc 2.28 or later. No root is needed.
#
#   micromamba create --file environment.yml   # or: conda env create --file environment.yml
#   micromamba activate weft
#   ./quickstart run
#
# Open MPI has commands named oshcc and oshrun too, so put Weft's bin folder first on PATH afterwards.
name: weft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - gfortran
  - conda-gcc-specs # Makes the compilers search this environment, and give programs a run path to it.
  - sysroot_linux-64=2.28
  - binutils
  - autoconf
  - automake
  - libtool
  - make
  - pkg-config
  - python
  # These two releases include their headers, which later ones leave to other packages.
  - libfabric=1.22
  - openmpi=5.0.5 # For its PMIx, and for prterun, which starts jobs on several hosts.
  - libhwloc
  - libjemalloc-local
  - fmt
  - elfutils
  - nlohmann_json
  - cereal # Only for programs that send maps, or types of their own that are not plain data.
  - gtest
