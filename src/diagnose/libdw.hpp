// The functions of libdw that Weft uses. It is loaded on first use, since most jobs never need it.
#pragma once

#include "base/shared_library.hpp"

#include <elfutils/libdwfl.h>

namespace weft::diagnose {

struct Libdw {
  SharedLibrary file{WEFT_LIBDW_DIRECTORY, "libdw.so.1", "libdw1"};

  template <class Function>
  Function *found(const char *name) const {
    Function *function = nullptr;
    file.find(function, name);
    return function;
  }

  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define WEFT_FIND(function) decltype(&::function) function = found<decltype(::function)>(#function)
  WEFT_FIND(dwfl_begin);
  WEFT_FIND(dwfl_build_id_find_debuginfo);
  WEFT_FIND(dwfl_report_elf);
  WEFT_FIND(dwfl_report_end);
  WEFT_FIND(dwfl_module_addrname);
  WEFT_FIND(dwfl_module_getsym_info);
  WEFT_FIND(dwfl_module_getsymtab);
  WEFT_FIND(dwfl_module_nextcu);
  WEFT_FIND(dwarf_attr);
  WEFT_FIND(dwarf_attr_integrate);
  WEFT_FIND(dwarf_child);
  WEFT_FIND(dwarf_diename);
  WEFT_FIND(dwarf_filesrc);
  WEFT_FIND(dwarf_formstring);
  WEFT_FIND(dwarf_formudata);
  WEFT_FIND(dwarf_getsrc_die);
  WEFT_FIND(dwarf_getsrcfiles);
  WEFT_FIND(dwarf_haspc);
  WEFT_FIND(dwarf_lineno);
  WEFT_FIND(dwarf_linesrc);
  WEFT_FIND(dwarf_siblingof);
  WEFT_FIND(dwarf_tag);
#undef WEFT_FIND
};

inline const Libdw &dw() {
  static const Libdw &loaded = *new Libdw; // Never destroyed: exit handlers may still need it.
  return loaded;
}

} // namespace weft::diagnose
