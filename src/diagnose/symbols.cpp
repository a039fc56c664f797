#include "diagnose/symbols.hpp"

#include "diagnose/libdw.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

namespace weft::diagnose {
namespace {

using std::filesystem::path;

template <class T>
using Allocated = std::unique_ptr<T, decltype([](T *memory) { std::free(memory); })>;

// Compilers mark a function's static variables, and its clones, with a suffix after a dot.
std::string readable(std::string symbol) {
  symbol.erase(std::min(symbol.find_first_of(".@"), symbol.size()));
  const Allocated<char> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr);
  return demangled ? demangled.get() : symbol;
}

// Generic names in C++, and all under -finline-shmem, are inlined from these.
bool is_wefts_header(const path &file) {
  const path name = file.filename();
  return name == "shmem.h" || name == "shmemx.h" || name == "pshmem.h" || name == "shmem.hpp" ||
         (file.parent_path().filename() == "weft" && file.extension() == ".h") ||
         file.parent_path().string().ends_with("/weft/cxx");
}

Dwarf_Word number_of(Dwarf_Die &entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dw().dwarf_formudata(dw().dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// The functions that hold an address, from the innermost inlined one outwards.
std::vector<Dwarf_Die> functions_at(Dwarf_Die *unit, Dwarf_Addr address) {
  Dwarf_Die *found = nullptr;
  if (dw().dwarf_getscopes(unit, address, &found) <= 0)
    return {};
  const Allocated<Dwarf_Die> innermost(found);
  const int count = dw().dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0)
    return {};
  const Allocated<Dwarf_Die> scopes(found);

  std::vector<Dwarf_Die> functions;
  for (Dwarf_Die &scope : std::span(scopes.get(), count))
    if (const int tag = dw().dwarf_tag(&scope);
        tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
      functions.push_back(scope);
  return functions;
}

struct Place {
  std::string file;
  int line = 0;
  std::string function = {};
};

std::optional<Place> place_in(Dwarf_Die *unit, Dwarf_Addr address) {
  Dwarf_Line *row = dw().dwarf_getsrc_die(unit, address);
  const char *file = dw().dwarf_linesrc(row, nullptr, nullptr);
  Dwarf_Files *files = nullptr;
  if (!file || dw().dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return std::nullopt;
  Place place{file};
  dw().dwarf_lineno(row, &place.line);

  for (Dwarf_Die &function : functions_at(unit, address)) {
    const auto line = static_cast<int>(number_of(function, DW_AT_call_line));
    file = dw().dwarf_filesrc(files, number_of(function, DW_AT_call_file), nullptr, nullptr);
    if (line > 0 && file && is_wefts_header(place.file)) {
      place = {file, line};
    } else if (const char *name = dw().dwarf_diename(&function)) {
      place.function = name;
      break;
    }
  }
  return place;
}

// Each unit is tried, since clang writes no index of their addresses.
std::optional<Place> place_in(Dwfl_Module *module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die *unit = nullptr; (unit = dw().dwfl_module_nextcu(module, unit, &bias));)
    if (dw().dwarf_haspc(unit, address - bias) == 1)
      return place_in(unit, address - bias);
  return std::nullopt;
}

struct Known {
  std::mutex lock; // libdw is not safe for threads.
  std::map<const link_map *, Dwfl_Module *> modules;
  std::map<Site, std::string> sites;
};

Known &known() {
  static Known &all = *new Known; // Never destroyed: exit handlers may still communicate.
  return all;
}

// Null if the file cannot be read. Debugging information is never fetched from a server.
Dwfl_Module *module_of(const link_map &object) {
  const auto [entry, is_new] = known().modules.try_emplace(&object);
  if (is_new) {
    static const Dwfl_Callbacks callbacks{nullptr, dw().dwfl_build_id_find_debuginfo, nullptr,
                                          nullptr};
    Dwfl *session = dw().dwfl_begin(&callbacks);
    entry->second = dw().dwfl_report_elf(
        session, "", *object.l_name ? object.l_name : "/proc/self/exe", -1, object.l_addr, true);
    dw().dwfl_report_end(session, nullptr, nullptr);
  }
  return entry->second;
}

std::string look_up(Site site) {
  Dl_info info{};
  link_map *object = nullptr;
  if (!dladdr1(site, &info, reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP))
    return "an unknown place";
  const auto address = reinterpret_cast<Dwarf_Addr>(site);
  Dwfl_Module *module = module_of(*object);

  const std::optional<Place> place = place_in(module, address);
  std::string function = place ? place->function : "";
  if (const char *symbol = function.empty() ? dw().dwfl_module_addrname(module, address) : nullptr)
    function = readable(symbol);
  const std::string where =
      place ? fmt::format("{}:{}", path(place->file).filename().string(), place->line)
            : fmt::format("{}+{:#x}", path(info.dli_fname).filename().string(),
                          address - object->l_addr);
  return function.empty() ? where : fmt::format("{} ({})", where, function);
}

const std::byte *start_of(const Variable &variable) { return variable.bytes.data(); }

// By address, and of those at one address the longest last.
std::vector<Variable> read_variables() {
  link_map *executable = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &executable);
  const std::lock_guard guard(known().lock);
  Dwfl_Module *module = module_of(*executable);

  std::vector<Variable> variables;
  for (int index = dw().dwfl_module_getsymtab(module); index-- > 0;) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char *name =
        dw().dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0)
      variables.push_back({readable(name),
                           {reinterpret_cast<std::byte *>(address), symbol.st_size},
                           GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
  }
  std::ranges::sort(variables, {}, [](const Variable &variable) {
    return std::pair(start_of(variable), variable.bytes.size());
  });
  return variables;
}

const std::vector<Variable> &all_variables() {
  static const std::vector<Variable> &variables = *new std::vector(read_variables());
  return variables;
}

} // namespace

const std::string &describe(Site site) {
  const std::lock_guard guard(known().lock);
  std::string &text = known().sites[site];
  if (text.empty())
    text = look_up(site);
  return text;
}

std::string at(Site site) { return site ? " at " + describe(site) : ""; }

const Variable *variable_at(const void *address) {
  const std::vector<Variable> &variables = all_variables();
  const auto *byte = static_cast<const std::byte *>(address);
  const auto after = std::ranges::upper_bound(variables, byte, {}, start_of);
  if (after == variables.begin())
    return nullptr;
  const Variable &variable = after[-1];
  return byte < start_of(variable) + variable.bytes.size() ? &variable : nullptr;
}

const Variable *variable_at_or_before(const void *address) {
  static const bool has_statics = std::ranges::any_of(all_variables(), &Variable::is_static);
  const Variable *variable = variable_at(address);
  return variable || !has_statics ? variable : variable_at(static_cast<const char *>(address) - 1);
}

} // namespace weft::diagnose
