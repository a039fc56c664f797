"""The types and sizes that routines come in."""

from .model import Element


def _pick(names: str) -> tuple[Element, ...]:
    by_name = {element.name: element for element in ARITHMETIC}
    return tuple(by_name[name] for name in names.split())


def _word(name: str, width: int) -> Element:
    return Element(name, f"weft::api::Word<{width}>", width=width)


def _words(*bits: int) -> tuple[Element, ...]:
    return tuple(_word(str(size), size // 8) for size in bits)


INTEGER = (
    Element("char", "char"),
    Element("schar", "signed char"),
    Element("short", "short"),
    Element("int", "int"),
    Element("long", "long"),
    Element("longlong", "long long"),
    Element("uchar", "unsigned char"),
    Element("ushort", "unsigned short"),
    Element("uint", "unsigned int"),
    Element("ulong", "unsigned long"),
    Element("ulonglong", "unsigned long long"),
    Element("int8", "int8_t", same_as="schar"),
    Element("int16", "int16_t", same_as="short"),
    Element("int32", "int32_t", same_as="int"),
    Element("int64", "int64_t", same_as="long"),
    Element("uint8", "uint8_t", same_as="uchar"),
    Element("uint16", "uint16_t", same_as="ushort"),
    Element("uint32", "uint32_t", same_as="uint"),
    Element("uint64", "uint64_t", same_as="ulong"),
    Element("size", "size_t", same_as="ulong"),
    Element("ptrdiff", "ptrdiff_t", same_as="long"),
)
FLOATING = (
    Element("float", "float"),
    Element("double", "double"),
    Element("longdouble", "long double"),
)
COMPLEX = (Element("complexf", "float _Complex"), Element("complexd", "double _Complex"))
REAL = INTEGER + FLOATING
ARITHMETIC = REAL + COMPLEX

STANDARD_ATOMIC = _pick(
    "int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff")
EXTENDED_ATOMIC = STANDARD_ATOMIC + _pick("float double")
BITWISE_ATOMIC = _pick("uint ulong ulonglong int32 int64 uint32 uint64")
WATCHABLE = _pick("short ushort") + STANDARD_ATOMIC
SIGNED = _pick("short int long longlong")
LONG = _pick("long")

BYTES = (_word("mem", 1),)
WORDS = _words(8, 16, 32, 64, 128)
ACTIVE_SET_WORDS = _words(32, 64)
